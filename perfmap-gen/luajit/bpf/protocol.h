/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What the stack walker in the kernel and perfmap-luajit tell each other. */
#ifndef PERFMAP_LUAJIT_BPF_PROTOCOL_H
#define PERFMAP_LUAJIT_BPF_PROTOCOL_H

#include "lib/follow/bpf/protocol.h"

#define WALKER_MAX_FRAMES 256
#define WALKER_MAX_CFRAMES 128
#define WALKER_MAX_ENTRIES 768
#define WALKER_MAX_GLOBALS 8
#define WALKER_CHUNK_BYTES 256
#define WALKER_RETURNS 8
#define WALKER_RING_BYTES (8U << 20)

/* The walker's copy of struct luajit_layout, by process. Offsets count from a global_State. */
struct walker_layout {
	uint64_t interpreter_start;
	uint64_t interpreter_end;
	uint64_t allocator; /* with --alloc; else 0 */
	uint32_t gc64;
	uint32_t cframe_size;
	uint32_t cframe_locals;
	uint32_t string_key;
	uint32_t string_text;
	uint32_t dispatch;
	uint32_t state;
	uint32_t current_thread;
	uint32_t jit_base;
	uint32_t traces;
	int32_t state_in_c;
	uint32_t global_count;
	uint64_t globals[WALKER_MAX_GLOBALS];
};

enum walker_record_type {
	WALKER_FUNCTION = 1,
	WALKER_STACK,
};

/* Precedes the first stack that holds a function, in case it is gone before we can look. */
struct walker_function {
	struct walker_header header;
	uint64_t identity;
	uint64_t address;
	uint32_t first_line;
	uint32_t unused;
	char chunk[WALKER_CHUNK_BYTES];
};

/* Each Lua thread gives its C frames, then its Lua frames, both innermost first, then its end. */
enum walker_entry_kind {
	WALKER_CFRAME,	   /* value: the address; detail: whether it runs Lua */
	WALKER_LUA,	   /* value: the identity; detail: the instruction's index, or 0 */
	WALKER_BUILTIN,	   /* value: the id */
	WALKER_RUN_END,	   /* the frames since the last such entry were called from C */
	WALKER_THREAD_END, /* detail: an enum walker_outcome */
};

enum walker_outcome {
	WALKER_WHOLE,
	WALKER_CUT,
	WALKER_TORN, /* caught in mid-change: the thread has its C frames only */
};

struct walker_entry {
	uint64_t value;
	uint32_t detail;
	uint32_t kind;
};

/* The trace that runs, or that called the C code that runs. */
struct walker_trace {
	uint32_t is_running;
	uint32_t number;
	uint64_t identity; /* 0 if the VM's state does not say which trace it is */
	uint64_t ip;
	/* Without an identity: what may be the return address into it; see hidden_trace.c. */
	uint64_t returns[WALKER_RETURNS];
};

struct walker_stack {
	struct walker_header header;
	uint64_t end_time;
	uint64_t ip;
	uint64_t sp;
	uint64_t global; /* of the innermost thread */
	struct walker_trace trace;
	uint64_t bytes;		/* of allocations that it stands for, or 0 */
	int32_t state;		/* the VM's vmstate */
	uint32_t traces_in_use; /* while the compiler runs, and if that shows; else 0 */
	uint32_t count;
	uint32_t unused;
	struct walker_entry entries[WALKER_MAX_ENTRIES]; /* only count of them are sent */
};

/* With --alloc the follower sets this, to begin and end each burst. */
struct walker_burst {
	uint64_t number; /* 0 between bursts */
	uint64_t start;	 /* by when the breakpoint was on; 0 until it is */
	uint64_t window; /* how much of each thread's own time the burst covers */
};

/* What one thread did in its latest burst. */
struct walker_meter {
	uint64_t burst; /* its number */
	uint64_t last_call;
	uint64_t waited;    /* the kernel's count of its time on a run queue, at the last call */
	uint64_t own_time;  /* that it would have taken to get this far with no breakpoint */
	uint64_t lost_time; /* to the breakpoint */
	uint64_t trap_cost;
	uint64_t bytes;
	uint64_t interval; /* in bytes, between samples */
	int64_t countdown;
	uint32_t samples;
	uint32_t was_sampled;
};

#endif
