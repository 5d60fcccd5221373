/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Finds the innermost Lua frame. The thread's own base is written only when C needs it; at other
 * times the truth is in the VM's jit_base, in the interpreter's registers, or where a helper has
 * saved those.
 */
#ifndef PERFMAP_LUAJIT_BPF_LEAF_H
#define PERFMAP_LUAJIT_BPF_LEAF_H

#include "perfmap-gen/luajit/bpf/cpu.h"
#include "perfmap-gen/luajit/bpf/frames.h"
#include "perfmap-gen/luajit/bpf/threads.h"

/* A guess at where the walk starts. */
struct start {
	uint64_t base;
	uint64_t pc;
	uint64_t link;
};

static __always_inline bool start_in_trace(struct walk *walk, int32_t state, struct start *start)
{
	const uint64_t base =
		walk->vm.traces ? view_ref(walk, walk->thread.global + walk->vm.jit_base) : 0;

	if (!on_lua_stack(walk, base) || (state < 0 && in_interpreter(walk, walk->out.ip)))
		return false;
	walk->out.trace.is_running = true;
	note_running_trace(walk, state);
	start->base = base;
	return true;
}

/*
 * While a call or a return is under way, the pc register holds the frame's link, and the stack may
 * not. On x86-64 the return to C flips the link's lowest bit first.
 */
static __always_inline uint64_t link_in_register(const struct walk *walk)
{
	const uint64_t value = walk->pc_register;

	if (lj_is_address(value)) {
		bool builtin =
			value - walk->thread.global < walk->vm.dispatch + LJ_DISPATCH_AND_STUBS;

		return lj_link_is_lua(value) && !builtin ? value : 0;
	}
	if (value >= LJ_LOWEST_ADDRESS ||
	    (walk->frame.id != LJ_ID_LUA && walk->frame.id != ID_NOTHING))
		return 0;
	return lj_link_is_lua(value) ? value ^ LJ_LINK_C : value;
}

static __always_inline bool start_in_interpreter(struct walk *walk, struct start *start)
{
	/* While a return to C moves the results, the pc register may hold the next base. */
	if (on_lua_stack(walk, walk->pc_register)) {
		start->base = walk->pc_register;
		return true;
	}
	/* Any farther, and the interpreter is building or removing a C frame below this one. */
	if (walk->thread.cframe - walk->out.sp > LJ_TRACE_STACK ||
	    !load_frame(walk, walk->base_register))
		return false;
	start->base = walk->base_register;
	start->pc = walk->pc_register;
	if (!frame_holds_pc(walk, walk->pc_register))
		start->link = link_in_register(walk);
	return true;
}

static long try_saved_base(uint32_t index, struct walk **context)
{
	struct walk *walk = *context;
	const uint64_t base = walk->saved[index % MAX_SAVED_WORDS];

	if (!load_frame(walk, base))
		return LOOP_ON;
	walk->at.base = base;
	walk->at.pc = 0;
	for (uint32_t i = 0; i < SAVED_WORDS; i++) {
		if (frame_holds_pc(walk, walk->saved[i])) {
			walk->at.pc = walk->saved[i];
			break;
		}
	}
	walk->found = walk->at.pc || (walk->frame.id > LJ_ID_C && walk->frame.id < ID_NOTHING);
	return walk->found ? LOOP_DONE : LOOP_ON;
}

/* A helper that cannot fail, such as pow(), is called without the base being written. */
static __always_inline bool start_in_helper(struct walk *walk, struct start *start)
{
	take_saved_words(walk);
	walk->found = false;
	bpf_loop(SAVED_WORDS, try_saved_base, &walk, 0);
	start->base = walk->at.base;
	start->pc = walk->at.pc;
	return walk->found;
}

static __always_inline bool guess_start(struct walk *walk, struct start *start)
{
	const int32_t state = walk->out.state;

	if (start_in_trace(walk, state, start))
		return true;
	if (in_interpreter(walk, walk->out.ip) && start_in_interpreter(walk, start))
		return true;
	return state > walk->vm.state_in_c && walk->thread.cframe - walk->out.sp < INNER_REACH &&
	       start_in_helper(walk, start);
}

/* The frames of a thread that waits for C code, and so has written its base. */
static __always_inline void walk_waiting_thread(struct walk *walk)
{
	const uint64_t pc = view_ref(walk, walk->thread.cframe + LJ_CFRAME_PC(walk->vm.gc64));

	walk_frames(walk, walk->thread.base, pc, 0);
}

static __always_inline void walk_running_thread(struct walk *walk)
{
	struct start start = { 0 };

	if (guess_start(walk, &start)) {
		if (walk_frames(walk, start.base, start.pc, start.link))
			return;
		/* In a recursive call the link looks like a pc. Elsewhere the pc may be neither. */
		if (start.pc && walk_frames(walk, start.base, 0, start.link ? 0 : start.pc))
			return;
	}
	walk->out.trace.is_running = false;
	walk_waiting_thread(walk);
}

#endif
