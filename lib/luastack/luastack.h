/*
 * The file of Lua stacks, one for each of perf's samples, which perfmap-luajit writes and
 * perfmap-resolve pairs with the recording. perfmap-formats(5) has the bytes.
 */
#ifndef PERFMAP_LUASTACK_LUASTACK_H
#define PERFMAP_LUASTACK_LUASTACK_H

#include "lib/base/cursor.h"
#include "lib/base/text.h"

#define LUASTACK_MAGIC "PMLUASTK"
#define LUASTACK_VERSION 1
#define LUASTACK_MAX_FRAMES 1024

enum luastack_record_type {
	LUASTACK_FUNCTION = 1,
	LUASTACK_STACK,
	LUASTACK_END,
};

/* Functions are numbered from 1, as they first appear. A later record renames one throughout. */
struct luastack_function {
	uint32_t number;
	uint32_t first_line;
	struct span name;  /* empty if it has none */
	struct span chunk; /* as the VM has it; empty for a built-in */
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

struct luastack {
	uint64_t begin; /* of the walk; perf stamps its sample just before that, or just after */
	uint64_t end;
	uint64_t ip;
	uint64_t sp;
	uint32_t pid;
	uint32_t tid;
	uint16_t flags;
	uint16_t trace;	   /* its number, or 0 */
	uint16_t compiled; /* how many of the first frames run in that trace */
	uint16_t count;	   /* of the frames that follow, innermost first */
};

/* These add to a buffer, which the caller writes out. */
void luastack_add_header(struct text *out);
void luastack_add_function(struct text *out, const struct luastack_function *function);
void luastack_add_stack(struct text *out, const struct luastack *stack,
			const struct luastack_frame *frames);
/* `dropped` stacks found no room on their way from the kernel. */
void luastack_add_end(struct text *out, uint64_t dropped);

#endif
