/*
 * V8's heap, seen through a function that reads memory: the layouts of this build, and checked
 * access to its objects. The same code runs inside the target, in V8's hook, and outside it.
 *
 * An object is passed as V8 holds it, with its tag in the low bits; 0 stands for none. Offsets are
 * from the untagged address. Nothing read is trusted: every pointer's type is checked before it is
 * followed, and every size is bounded. Builds with pointer compression are refused.
 */
#ifndef PERFMAP_V8_HEAP_H
#define PERFMAP_V8_HEAP_H

#include "lib/base/text.h"

#include <stdatomic.h>

struct v8_function;

struct v8_memory {
	/* All of it, or false. It is given wild addresses at times, and must not fault on them. */
	bool (*read)(const void *context, uint64_t address, void *out, size_t size);
	/* The address of a symbol that V8's binary exports, or 0. Only v8_heap_init() calls it. */
	uint64_t (*find)(const void *context, const char *name);
	void *context;
	/* For a reader that may come after a collection; else NULL. */
	bool (*is_live)(void *context, const struct v8_function *function);
};

/* What an object is. One kind may stand for several of V8's instance types. */
enum v8_kind {
	V8_OTHER, /* or not an object at all */
	V8_STRING,
	V8_ODDBALL, /* such as undefined */
	V8_ARRAY,   /* of tagged words: a FixedArray, or a weak, trusted or protected one */
	V8_WEAK_LIST,
	V8_BYTES, /* a ByteArray, or a trusted one */
	V8_BYTECODE_ARRAY,
	V8_CODE,
	V8_CODE_WRAPPER,
	V8_INSTRUCTION_STREAM,
	V8_SHARED, /* a SharedFunctionInfo: what all closures of one function have in common */
	V8_SHARED_WRAPPER,
	V8_SCOPE_INFO,
	V8_SCRIPT,
	V8_DEBUG_INFO,
	V8_INTERPRETER_DATA,
	V8_BASELINE_DATA,
	V8_UNCOMPILED_DATA,
	V8_REGEXP_DATA,
};

/* V8's major versions. */
enum {
	V8_OF_NODE_16 = 9,
	V8_OF_NODE_18,
	V8_OF_NODE_20,
	V8_OF_NODE_22,
	V8_OF_NODE_24,
	V8_OF_NODE_25, /* and of 26 */
};

#define V8_TAG 1
#define V8_WEAK 2 /* set beside the tag in a weak reference */
#define V8_WORD 8
#define V8_MAP_TYPE 12 /* an object's first word is its map, which has a uint16_t type here */
#define V8_ARRAY_LENGTH 8
#define V8_ARRAY_DATA 16
#define V8_SCRIPT_ID 64
/* All fields that are read from a Code or a SharedFunctionInfo are within this many bytes. */
#define V8_HEADER_MAX 96
/* The types of V8's internal objects are below this, and those of JavaScript's objects above. */
#define V8_INTERNAL_TYPES 512

struct v8_layout {
	uint32_t major; /* V8's version */
	uint32_t minor;

	uint32_t function_shared; /* in a JSFunction */
	uint32_t function_context;
	uint32_t shared_name;	/* a string, or a ScopeInfo that holds it */
	uint32_t shared_script; /* up to Node 20, a DebugInfo takes its place under a debugger */
	uint32_t shared_literal_id; /* an int32_t: the function's number in its script */
	uint32_t scope_locals;
	uint32_t script_source_url;

	uint32_t bytecode_header;
	uint32_t bytecode_positions;

	uint32_t code_header; /* from the object that holds instructions to the first of them */
	uint32_t code_alignment;
	uint32_t code_start; /* 0 where the instructions are in the Code itself, before Node 20 */
	uint32_t code_size;
	uint32_t code_flags;
	uint32_t code_deopt_data;
	uint32_t code_positions;
	uint32_t regexp_kind;
	uint32_t baseline_kind;
	uint32_t deopt_literals; /* these three index the deoptimisation data */
	uint32_t deopt_shared;
	uint32_t deopt_inlinings;

	uint32_t first_nonstring_type;
	uint8_t kinds[V8_INTERNAL_TYPES]; /* enum v8_kind, by instance type */
	/* The size of each bytecode, by operand width and opcode. All 0 if it was not found. */
	uint8_t bytecode_sizes[3][256];
};

/* One serves all isolates of a process, and any number of threads at once. It owns nothing. */
struct v8_heap {
	struct v8_memory memory;
	struct v8_layout layout;
	/* Set it after init if reads may happen during a collection, as they do from outside. */
	bool reads_forwarded;
	_Atomic uint64_t maps[256]; /* a cache of their types */
};

/* Returns NULL, or why this V8 cannot be read, in a few words. It takes a millisecond or two. */
const char *v8_heap_init(struct v8_heap *heap, struct v8_memory memory);

/* One of the v8dbg_ constants, by the rest of its name. */
bool v8_constant(const struct v8_heap *heap, const char *name, uint32_t *out);

static inline bool v8_read(const struct v8_heap *heap, uint64_t address, void *out, size_t size)
{
	return heap->memory.read(heap->memory.context, address, out, size);
}

static inline bool v8_is_object(uint64_t word)
{
	return word % V8_WORD == V8_TAG;
}

/* A small integer has its value in the upper half of the word. */
static inline bool v8_is_smi(uint64_t word)
{
	return !(uint32_t)word;
}

static inline int32_t v8_smi(uint64_t word)
{
	return (int32_t)(word >> 32);
}

/* The instance type of the objects that have this map. */
bool v8_map_type(struct v8_heap *heap, uint64_t map, uint16_t *type);
enum v8_kind v8_map_kind(struct v8_heap *heap, uint64_t map);
bool v8_type_of(struct v8_heap *heap, uint64_t object, uint16_t *type);
enum v8_kind v8_kind_of(struct v8_heap *heap, uint64_t object);

/* One word of an object whose kind is known. 0 if it cannot be read. */
uint64_t v8_field(const struct v8_heap *heap, uint64_t object, uint32_t offset);

/* Copies the first `size` bytes of an object, at least a word, if it is of that kind. */
bool v8_load(struct v8_heap *heap, uint64_t object, enum v8_kind kind, uint64_t *words,
	     size_t size);

/* The number of items in an object of the kind V8_ARRAY, V8_BYTES or V8_BYTECODE_ARRAY. */
bool v8_length(struct v8_heap *heap, uint64_t object, enum v8_kind kind, uint32_t *length);

/* Adds `size` bytes of the target's memory. */
bool v8_add_bytes(const struct v8_heap *heap, uint64_t address, size_t size, struct text *out);

#endif
