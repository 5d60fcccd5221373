/* A function prototype in a target: its bytecode, constants and debug information. */
#ifndef PERFMAP_LUAJIT_VM_PROTO_H
#define PERFMAP_LUAJIT_VM_PROTO_H

#include "lib/base/span.h"
#include "lib/luajit/objects.h"
#include "perfmap-gen/luajit/discover/layout.h"
#include "perfmap-gen/luajit/vm/opcodes.h"

#define PROTO_MAX_BYTES (16 * MIB)

/* One look at the Lua objects of a target. */
struct heap {
	struct memory *memory;
	const struct layout *layout;
};

static inline bool heap_is_gc64(const struct heap *heap)
{
	return heap->layout->interpreter.gc64;
}

static inline uint64_t heap_ref(const struct heap *heap, uint64_t address)
{
	return memory_integer(heap->memory, address, LJ_REF_SIZE(heap_is_gc64(heap)));
}

static inline bool heap_holds(const struct heap *heap, uint64_t address, enum lj_type type)
{
	return memory_integer(heap->memory, address + LJ_TYPE(heap_is_gc64(heap)), 1) == type;
}

/* The string's text in `buffer`, cut to fit. Its `data` is NULL if there is no string there. */
struct span heap_string(const struct heap *heap, uint64_t address, char *buffer, size_t size);

uint32_t heap_string_length(const struct heap *heap, uint64_t address);

/* The tagged value in a Lua function's upvalue. */
uint64_t heap_upvalue(const struct heap *heap, uint64_t closure, uint32_t index);

struct proto {
	uint64_t address;
	uint64_t identity;
	uint32_t size;
	uint32_t instructions;
	uint32_t first_line;
	bool gc64;
	OBJECT_ALIGNED uint8_t header[LJ_PROTO_MAX_BYTES];
	uint8_t *bytes; /* all of it, after proto_load() */
};

/* Whether a header's sizes and pointers agree, as those of stray bytes will not. */
bool proto_is_plausible(const uint8_t *header, uint64_t address, bool gc64);

bool proto_init(struct proto *proto, const struct heap *heap, uint64_t address);
void proto_deinit(struct proto *proto);

/* The address of the prototype whose bytecode holds `pc`, or 0. */
uint64_t proto_around(const struct heap *heap, uint64_t pc);

/* Everything below needs this first, and gives 0 or nothing for what the prototype lacks. */
bool proto_load(struct proto *proto, const struct heap *heap);

bool proto_is_of_2_0(const struct proto *proto);
/* With the opcode that it has in LuaJIT 2.1. */
uint32_t proto_instruction(const struct proto *proto, uint32_t index);
uint32_t proto_line(const struct proto *proto, uint32_t index);
/* The address of a constant that is an object. */
uint64_t proto_object(const struct proto *proto, uint32_t index);
/* The string or template that the instruction at `index` names. */
uint64_t proto_operand_object(const struct proto *proto, uint32_t index);
/* The last instruction before `index` that put a value in `slot`, past any copies of it. */
uint32_t proto_source(const struct proto *proto, uint32_t index, uint32_t slot);

/* The instructions that may run next. A return or a tail call has none. */
struct successors {
	uint32_t count;
	uint32_t indices[2];
};

struct successors proto_successors(const struct proto *proto, uint32_t index);

struct span proto_upvalue_name(const struct proto *proto, uint32_t index);
/* The variable in `slot` while the instruction at `index` runs. */
struct span proto_variable_name(const struct proto *proto, uint32_t slot, uint32_t index);

#endif
