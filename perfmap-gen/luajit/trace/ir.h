/*
 * What a trace's intermediate code (lj_ir.h) says of the bytecode that was recorded. It has a
 * constant for every string, table template and function that the recording met, even where the
 * optimiser has since removed their uses.
 */
#ifndef PERFMAP_LUAJIT_TRACE_IR_H
#define PERFMAP_LUAJIT_TRACE_IR_H

#include "lib/base/hash.h"
#include "lib/base/vec.h"
#include "perfmap-gen/luajit/vm/proto.h"

/* Instructions are numbered upwards from this, and constants downwards. */
#define IR_BIAS 0x8000U
#define IR_BYTES 8U

/* A function that the trace calls. All zeroes is one that is not known. */
struct callee {
	uint64_t object; /* the closure, or 0 if any closure of the prototype will do */
	uint64_t proto;	 /* 0 for a built-in */
	uint8_t id;
};

/* A check that a function is the one that was recorded. */
struct ir_lookup {
	uint64_t key; /* under which a table holds it, or 0 */
	uint32_t number;
	struct callee callee;
};

/* All zeroes is an empty one, which knows nothing. */
struct ir {
	const struct heap *heap;
	uint64_t start_proto;
	uint8_t *bytes;
	uint32_t first;
	uint32_t end;
	struct u64map objects;
	struct u64map closures; /* by prototype */
	VEC(struct ir_lookup) lookups;
};

bool ir_read(struct ir *ir, const struct heap *heap, const uint8_t *trace_header);
void ir_deinit(struct ir *ir);

bool ir_has_object(const struct ir *ir, uint64_t address);

bool ir_starts_loop(const struct ir *ir, uint32_t number);
bool ir_is_comparison(const struct ir *ir, uint32_t number);
/* Whether the only guard among these instructions is a comparison. */
bool ir_is_branch(const struct ir *ir, uint32_t first, uint32_t end);

/* Whether they may add this string to a table as a key; with 0, any key. */
bool ir_may_add_key(const struct ir *ir, uint64_t key, uint32_t first, uint32_t end);

/* Where these instructions return to, if they leave the frame that is on the Lua stack; else 0. */
uint64_t ir_return_pc(const struct ir *ir, uint32_t first, uint32_t end);

/* The function that was found under this string. If several were, the one that these look up. */
struct callee ir_callee_by_key(const struct ir *ir, uint64_t key, uint32_t first, uint32_t end);

/* For one in a parameter or an array: the only such function that these instructions check. */
struct callee ir_callee_without_key(const struct ir *ir, uint32_t first, uint32_t end);

/* The function in an upvalue of this prototype. False if it holds one that the trace never met. */
bool ir_callee_by_upvalue(const struct ir *ir, uint64_t proto, uint32_t index,
			  struct callee *callee);

#endif
