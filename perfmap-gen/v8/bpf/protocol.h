/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * What the stack walker in the kernel and perfmap-v8 tell each other.
 *
 * A sample is sent in pieces: the pages of its stack, and batches of entries, the last of which
 * ends it. The pieces of one CPU are in order, but those of other CPUs may come between them.
 */
#ifndef PERFMAP_V8_BPF_PROTOCOL_H
#define PERFMAP_V8_BPF_PROTOCOL_H

#include "lib/follow/bpf/protocol.h"

#define WALKER_RING_BYTES (16U << 20)
/* V8 lets a stack grow to just under this. */
#define WALKER_MAX_STACK (1U << 20)
#define WALKER_MAX_FRAMES 6000
/* The smallest size of a page. A read from BPF fails whole if any of its pages is absent. */
#define WALKER_PAGE 4096U
#define WALKER_BATCH 256U

/* What the walker needs of one process's V8: offsets, then instance types. */
struct walker_layout {
	uint32_t function_context;
	uint32_t function_shared;
	uint32_t shared_script;
	uint32_t shared_literal_id;
	uint32_t script_id;

	uint32_t shared_type;
	uint32_t bytecode_type;
	uint32_t oddball_type;
	uint32_t await_context_type;
	uint32_t function_context_type;
	uint32_t async_function_type;
	uint32_t async_generator_type;
	uint32_t request_type;
	uint32_t promise_type;
	uint32_t reaction_type;
	uint32_t capability_type;

	uint32_t follows_await;
};

#define WALKER_MAX_LOOPS 4096

/* Where a thread's event loop counts its passes, and where it keeps its time. */
struct walker_loop {
	uint64_t count;
	uint64_t time;
};

enum walker_record_type {
	WALKER_STACK_PAGE = 1,
	WALKER_ENTRIES,
	WALKER_LAST_ENTRIES,
};

struct walker_piece {
	struct walker_header header;
	uint32_t cpu;
	uint32_t number; /* in its sample, from 0 */
};

/* A page that was never touched, or is swapped out, is not sent. */
struct walker_page {
	struct walker_piece piece;
	uint64_t address;
	uint8_t bytes[WALKER_PAGE];
};

/* Frames come innermost first, and then awaiters, likewise. */
enum walker_entry_kind {
	WALKER_OTHER,	  /* a frame of native code, a builtin or a stub */
	WALKER_FUNCTION,  /* a frame of a script's function */
	WALKER_RESUMER,	  /* the frame of the builtin that resumed the function that is awaited */
	WALKER_OUTERMOST, /* the frame by which C++ first called JavaScript */
	WALKER_AWAITER,
};

/* A function's two ids last as long as its isolate. Its address lasts until the next collection. */
struct walker_function {
	uint64_t shared;
	int32_t script_id;
	int32_t literal_id;
};

struct walker_entry {
	struct walker_function function;
	uint32_t place; /* a frame pointer's distance above sp; an awaiter's bytecode offset */
	uint16_t kind;
	uint16_t is_linked; /* the frame before points at this one; if not, a scan found it */
};

struct walker_summary {
	uint64_t end_time;
	uint64_t ip;
	uint64_t sp;
	uint64_t link; /* the link register, on a CPU that has one */
	uint64_t top;  /* where the copy of the stack ends */
	/* What V8's register for the callee holds: a function whose frame may not be built yet. */
	struct walker_function callee;
	uint64_t code_mask; /* takes the signature off a return address */
	uint64_t loop_pass; /* differs from one pass of the event loop to the next; 0 if unknown */
	uint64_t is_cut;    /* the stack goes on above `top` */
};

struct walker_entries {
	struct walker_piece piece;
	struct walker_summary summary;		   /* complete only in the last batch */
	struct walker_entry entries[WALKER_BATCH]; /* only those in use are sent */
};

#endif
