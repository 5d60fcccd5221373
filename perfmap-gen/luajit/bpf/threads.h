/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Finds the Lua threads that the sampled task is running, by their frames on its C stack.
 *
 * A VM's own idea of its current thread is not enough: there may be several VMs, the VM may be
 * running on another task, and after a fiber switch it names the fiber that left. A C frame names
 * its thread and that thread points back to it, which no leftover on the stack can imitate.
 */
#ifndef PERFMAP_LUAJIT_BPF_THREADS_H
#define PERFMAP_LUAJIT_BPF_THREADS_H

#include "perfmap-gen/luajit/bpf/walk.h"

/* How much of the C stack is searched for the innermost thread, and for each one around it. */
#define INNER_REACH 8192U
#define OUTER_REACH 1024U
/* Past the search, a VM's current thread is believed if its C frame is no farther than this. */
#define FAR_REACH (128U << 10)

/* The verifier wants to see the bounds. */
static __always_inline uint32_t cframe_locals(const struct walk *walk)
{
	uint64_t extra = walk->vm.cframe_locals - LJ_CFRAME_MIN_LOCALS;

	barrier_var(extra);
	if (extra > LJ_CFRAME_MAX_LOCALS - LJ_CFRAME_MIN_LOCALS)
		return LJ_CFRAME_MIN_LOCALS;
	return (uint32_t)(LJ_CFRAME_MIN_LOCALS + extra);
}

static __always_inline bool load_thread(struct walk *walk, uint64_t address)
{
	const bool gc64 = walk->vm.gc64;
	const uint8_t *state = peek(walk, address, LJ_THREAD_BYTES(gc64));
	struct thread *thread = &walk->thread;

	if (!state || state[LJ_TYPE(gc64)] != LJ_THREAD)
		return false;
	thread->address = address;
	thread->global = lj_ref(state + LJ_THREAD_GLOBAL(gc64), gc64);
	thread->cframe = lj_cframe_address(lj_u64(state + LJ_THREAD_CFRAME(gc64)));
	thread->base = lj_u64(state + LJ_THREAD_BASE(gc64));
	thread->stack_start = lj_ref(state + LJ_THREAD_STACK(gc64), gc64);
	thread->stack_end = lj_ref(state + LJ_THREAD_MAXSTACK(gc64), gc64) + LJ_STACK_SLACK;
	return true;
}

/* This notices a layout that an exec has made stale, and a VM of another build. */
static __always_inline bool fits_layout(struct walk *walk)
{
	return in_interpreter(walk, peek_u64(walk, walk->thread.global + walk->vm.dispatch));
}

/* Moves the cursor past what cannot be a C frame, but no farther than one view reaches. */
static __always_inline uint64_t next_candidate(struct walk *walk, const uint8_t *bytes)
{
	const bool gc64 = walk->vm.gc64;
	const uint32_t locals = cframe_locals(walk);

	for (uint32_t at = 0; at + LJ_CFRAME_MAX_LOCALS <= VIEW_BYTES; at += LJ_CFRAME_ALIGN) {
		if (lj_cframe_is_plausible(walk->cursor, bytes + at, locals, gc64))
			return lj_ref(bytes + at + LJ_CFRAME_THREAD(gc64), gc64);
		walk->cursor += LJ_CFRAME_ALIGN;
	}
	return 0;
}

static long try_cframes(uint32_t index UNUSED, struct walk **context)
{
	struct walk *walk = *context;
	const uint8_t *bytes = walk->cursor < walk->limit ? view(&walk->views, walk->cursor) : NULL;
	uint64_t thread;

	if (!bytes)
		return LOOP_DONE;
	thread = next_candidate(walk, bytes);
	if (!thread)
		return LOOP_ON;
	walk->found = load_thread(walk, thread) && walk->thread.cframe == walk->cursor &&
		      fits_layout(walk);
	walk->cursor += LJ_CFRAME_ALIGN;
	return walk->found ? LOOP_DONE : LOOP_ON;
}

static __always_inline bool find_thread(struct walk *walk, uint64_t from, uint32_t reach)
{
	walk->found = false;
	walk->cursor = (from + LJ_CFRAME_ALIGN - 1) & ~(uint64_t)(LJ_CFRAME_ALIGN - 1);
	walk->limit = from + reach;
	bpf_loop(reach / LJ_CFRAME_ALIGN, try_cframes, &walk, 0);
	return walk->found;
}

static long try_current_thread(uint32_t index, struct walk **context)
{
	struct walk *walk = *context;
	uint64_t global = walk->vm.globals[index % WALKER_MAX_GLOBALS];

	walk->found = load_thread(walk, view_ref(walk, global + walk->vm.current_thread)) &&
		      walk->thread.cframe - walk->out.sp < FAR_REACH && fits_layout(walk);
	return walk->found ? LOOP_DONE : LOOP_ON;
}

static __always_inline bool find_innermost_thread(struct walk *walk)
{
	if (!find_thread(walk, walk->out.sp, INNER_REACH))
		bpf_loop(walk->vm.global_count, try_current_thread, &walk, 0);
	return walk->found;
}

static long list_cframe(uint32_t index UNUSED, struct walk **context)
{
	struct walk *walk = *context;
	const uint8_t *cframe = view(&walk->views, walk->cursor);
	uint64_t previous;

	if (!cframe)
		return LOOP_DONE;
	emit(walk, WALKER_CFRAME, walk->cursor, lj_cframe_runs_lua(cframe, walk->vm.gc64));
	previous = lj_cframe_address(lj_u64(cframe + LJ_CFRAME_PREVIOUS(cframe_locals(walk))));
	if (!previous)
		return LOOP_DONE;
	walk->cursor = previous;
	return LOOP_ON;
}

/* Emits the thread's C frames, and leaves the cursor at the outermost. */
static __always_inline void list_cframes(struct walk *walk)
{
	walk->cursor = walk->thread.cframe;
	bpf_loop(WALKER_MAX_CFRAMES, list_cframe, &walk, 0);
}

#endif
