/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What perfmap-lua and its walker in the kernel tell each other. */
#ifndef PERFMAP_LUA_BPF_PROTOCOL_H
#define PERFMAP_LUA_BPF_PROTOCOL_H

#include "lib/follow/bpf/protocol.h"

#define WALKER_RING_BYTES (4U << 20)
#define WALKER_MAX_CALLS 512U

/* Offsets of the fields that a walk reads. discover/versions.c has their values. */
struct call_layout {
	/* In lua_State. */
	uint16_t global, call, base_call, error_jump;
	uint16_t thread_pc; /* 0 but in 5.1, which keeps the top call's PC there */
	int16_t global_to_main;
	/* In CallInfo. Only 5.1 has a size, and only later versions have `previous`. */
	uint16_t call_function, call_pc, call_size, previous;
	/* A closure's Proto, or its C function. */
	uint16_t closure_function;
	/* In Proto. */
	uint16_t code, code_size, first_line, source;
};

struct walker_layout {
	uint64_t execute; /* luaV_execute() */
	uint32_t execute_size;
	uint32_t has_many_states; /* so that one state's C function may be running another */
	struct call_layout calls;
};

enum call_kind {
	CALL_LUA,
	CALL_C,
	CALL_THREAD_END, /* the calls before it are one coroutine's */
};

struct walker_call {
	uint64_t function; /* a Proto, or a C function; at a thread's end, its global_State */
	uint64_t closure;
	/* At a thread's end: an address on the C stack above all its frames, or UINT64_MAX. */
	uint64_t pc;
	uint32_t identity;
	uint32_t kind;
};

enum walker_flag {
	WALKER_CUT = 1,
	WALKER_TORN = 2,
	WALKER_IN_INTERPRETER = 4,
};

/* The only record. */
struct walker_stack {
	struct walker_header header;
	uint64_t end_time;
	uint64_t ip, sp;
	uint32_t flags;
	uint32_t count;
	struct walker_call calls[WALKER_MAX_CALLS]; /* innermost first */
};

#endif
