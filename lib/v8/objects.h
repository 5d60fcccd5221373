/* Functions, scripts and code: the objects from which frames get their names. */
#ifndef PERFMAP_V8_OBJECTS_H
#define PERFMAP_V8_OBJECTS_H

#include "lib/v8/heap.h"

/* V8 cuts the names that it logs at about this length. */
#define V8_NAME_MAX 4096

struct v8_script {
	uint64_t object;
	int32_t id;	 /* unique in its isolate */
	uint32_t length; /* of its source */
	/* Where it starts in the file that it is a part of, from 0. Nearly always 0. */
	int32_t line_offset;
	int32_t column_offset;
	/* Strings, or other objects if it has none: */
	uint64_t source;
	uint64_t name;
	uint64_t source_url; /* V8 has taken these two from the comments at its end */
	uint64_t map_url;
	uint64_t line_ends; /* an array, if V8 has needed one */
};

struct v8_function {
	uint64_t shared;
	struct v8_script script;
	int32_t literal_id; /* with the script's id, it names the function for the isolate's life */
	uint32_t start;	    /* these two are offsets in the source */
	uint32_t end;
	uint64_t name; /* a string, given or inferred; 0 if it is anonymous */
	uint64_t data; /* what v8_function_bytecode() starts from */
};

/* The values are the marks that V8 puts in names. */
enum v8_tier {
	V8_TIER_NONE = 0, /* a builtin, a stub or a wrapper */
	V8_TIER_REGEXP = 'r',
	V8_TIER_INTERPRETED = '~',
	V8_TIER_BASELINE = '^',
	V8_TIER_MAGLEV = '+',
	V8_TIER_TURBOFAN = '*',
};

/* Machine code, or bytecode. */
struct v8_instructions {
	uint64_t object; /* the Code or the BytecodeArray */
	uint64_t start;
	uint32_t size;
	enum v8_tier tier;
	uint64_t bytecode; /* the BytecodeArray, in the two lowest tiers; not Node 16's baseline */
	uint64_t deopt_data; /* in the two highest, unless it cannot be deoptimised */
	uint64_t shared;     /* known only from `deopt_data` */
	uint64_t table;	     /* its source positions; for baseline code, its bytecode offsets */
};

bool v8_script_read(struct v8_heap *heap, uint64_t script, struct v8_script *out);

/* False also for a function without a script, such as a builtin. */
bool v8_function_read(struct v8_heap *heap, uint64_t shared, struct v8_function *out);

/* False if it has not been compiled, or its bytecode has been flushed. */
bool v8_function_bytecode(struct v8_heap *heap, const struct v8_function *function,
			  struct v8_instructions *out);

bool v8_bytecode_read(struct v8_heap *heap, uint64_t array, struct v8_instructions *out);
bool v8_code_read(struct v8_heap *heap, uint64_t code, struct v8_instructions *out);

/* The machine code whose first instruction is at `start`. */
bool v8_code_at(struct v8_heap *heap, uint64_t start, struct v8_instructions *out);

/* For scanning: whether this word, found `layout.code_header` bytes before an address, may do. */
bool v8_is_code_header(struct v8_heap *heap, uint64_t word);

/* The SharedFunctionInfo that a word refers to, weakly or through a wrapper too, or 0. */
uint64_t v8_shared_of(struct v8_heap *heap, uint64_t word);

/* One item of an array, or 0. */
uint64_t v8_item(struct v8_heap *heap, uint64_t array, uint32_t index);

#endif
