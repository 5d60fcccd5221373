/* The instructions of a trace that betray which bytecode they came from. */
#ifndef PERFMAP_LUAJIT_TRACE_MARKS_H
#define PERFMAP_LUAJIT_TRACE_MARKS_H

#include "lib/base/vec.h"
#include "perfmap-gen/luajit/vm/proto.h"

enum mark_kind {
	MARK_NONE,
	MARK_CONSTANT,	 /* value: the low half of the address that it mentions */
	MARK_ARITHMETIC, /* on numbers; value: an enum arithmetic */
	MARK_STORE,	 /* to an object, not to the C stack or the VM's state */
	MARK_CALL,	 /* value: the low half of its target, or 0 if that is in a register */
	MARK_GUARD,
};

struct mark {
	uint32_t start;
	uint32_t end;
	enum mark_kind kind;
	uint32_t value;
	bool may_collect; /* a call whose result is checked as the collector's is */
};

typedef VEC(struct mark) mark_vec;

struct machine_code {
	const uint8_t *bytes;
	uint32_t size;
	uint64_t address;
	uint64_t dispatch; /* what a register holds throughout with GC64; otherwise 0 */
};

/* The bytes of an MCode, in which a snapshot counts its place in the code. */
extern const uint32_t machine_code_unit;

/* Adds them in order, as far as the code is of the kinds that LuaJIT emits. */
void marks_find(const struct machine_code *code, mark_vec *marks);

#endif
