/*
 * The file of Lua stacks, one for each of perf's samples, which a follower writes and
 * the symbolizer pairs with the recording. perfmap-formats(5) has the bytes.
 */
#ifndef PERFMAP_LUASTACK_LUASTACK_H
#define PERFMAP_LUASTACK_LUASTACK_H

#include "lib/follow/stackfile.h"

#define LUASTACK_MAGIC "PMLUASTK"
#define LUASTACK_VERSION 1
#define LUASTACK_MAX_FRAMES 1024

enum luastack_record_type {
	LUASTACK_FUNCTION = 1,
	LUASTACK_BURST = STACKFILE_END + 1,
	LUASTACK_JIT,
	LUASTACK_BLACKLISTED,
};

/* Functions are numbered from 1, as they first appear. A later record renames one throughout. */
struct luastack_function {
	uint32_t number;
	uint32_t first_line;
	struct span name;  /* empty if it has none */
	struct span chunk; /* from lua_add_safe_chunk(); empty for a built-in */
};

/* Where a frame has this for a function, it is the C frame in which the frames before it ran. */
#define LUASTACK_CFRAME 0

struct luastack_frame {
	uint32_t function;
	uint32_t place; /* the current line, or 0; for a C frame, its distance above sp */
};

enum luastack_flag {
	LUASTACK_CUT = 1,      /* too deep: the outer frames are missing */
	LUASTACK_TORN = 2,     /* the VM was changing its stack: some Lua frames are missing */
	LUASTACK_IN_TRACE = 4, /* a trace runs below the first C frame, known by number or not */
};

/* What the VM was doing. It lies in a stack's flags, from this bit on. */
#define LUASTACK_STATE_SHIFT 8

enum luastack_state {
	LUASTACK_UNKNOWN, /* no Lua was running, or the file is too old to tell */
	LUASTACK_INTERPRETED,
	LUASTACK_COMPILED,
	LUASTACK_IN_C,
	LUASTACK_GC,
	LUASTACK_TRACE_EXIT,
	LUASTACK_COMPILER,
	LUASTACK_STATES,
};

struct luastack {
	struct stackfile_head head;
	uint16_t flags;
	uint16_t trace;	   /* its number, or 0 */
	uint16_t compiled; /* how many of the first frames run in that trace */
	uint16_t count;	   /* of the frames that follow, innermost first */
	/* The allocations that it stands for, within its burst. Stored after the frames, unless 0.
	 */
	uint64_t bytes;
};

#define LUASTACK_FIXED_BYTES offsetof(struct luastack, bytes)

static inline enum luastack_state luastack_state(const struct luastack *stack)
{
	const unsigned int state = stack->flags >> LUASTACK_STATE_SHIFT;

	return state < LUASTACK_STATES ? (enum luastack_state)state : LUASTACK_UNKNOWN;
}

/* Allocations are watched in bursts. These follow their stacks, in the order of `end`. */
struct luastack_burst {
	uint64_t end;
	uint32_t tid;
	uint32_t percent; /* by which the bytes of the thread's stacks are scaled, for the pauses */
};

enum luastack_limit {
	LUASTACK_NO_LIMIT,
	LUASTACK_MAXTRACE,
	LUASTACK_MAXMCODE,
};

/* What a process's JIT compilers did while it was followed. The counts are lower bounds. */
struct luastack_jit {
	uint32_t pid;
	uint32_t traces;
	uint32_t flushes;
	uint32_t limit; /* an enum luastack_limit: what caused the flushes */
	uint32_t limit_value;
};

#define LUASTACK_NO_REASON UINT32_MAX
#define LUASTACK_JIT_OFF 12U /* LJ_TRERR_CJITOFF */

/* A loop or a function that the JIT compiler will not try again. It may be repeated. */
struct luastack_blacklisted {
	uint32_t function;
	uint32_t line;	 /* of the loop, or 0 for the function's entry */
	uint32_t reason; /* of the last abort, as LuaJIT 2.1 numbers them */
};

/* These add to a buffer, which the caller writes out. */
void luastack_add_function(struct text *out, const struct luastack_function *function);
void luastack_add_stack(struct text *out, const struct luastack *stack,
			const struct luastack_frame *frames);
/* For the three kinds of record that are one of the structs above. */
void luastack_add_record(struct text *out, enum luastack_record_type type, const void *record,
			 size_t size);

#endif
