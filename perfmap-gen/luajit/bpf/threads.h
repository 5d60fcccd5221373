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
#define OUTER_REACH 2048U
/* Past the search, a VM's current thread is believed if its C frame is no farther than this. */
#define FAR_REACH (128U << 10)
#define PAGE_BYTES 4096U

/* The verifier wants to see the bounds. */
static __always_inline uint32_t cframe_locals(const struct walk *walk)
{
	uint64_t extra = walk->vm.cframe_locals - LJ_CFRAME_MIN_LOCALS;

	barrier_var(extra);
	if (extra > LJ_CFRAME_MAX_LOCALS - LJ_CFRAME_MIN_LOCALS)
		return LJ_CFRAME_MIN_LOCALS;
	return (uint32_t)(LJ_CFRAME_MIN_LOCALS + extra);
}

static __noinline bool load_thread(struct walk *walk, uint64_t address)
{
	const bool gc64 = walk->vm.gc64;
	const uint8_t *state = walk->object;
	struct thread *thread = &walk->thread;

	if (!fetch(walk->object, LJ_THREAD_BYTES(gc64), address) ||
	    state[LJ_TYPE(gc64)] != LJ_THREAD)
		return false;
	thread->address = address;
	thread->global = lj_ref(state + LJ_THREAD_GLOBAL(gc64), gc64);
	thread->cframe = lj_cframe_address(lj_u64(state + LJ_THREAD_CFRAME(gc64)));
	thread->base = lj_u64(state + LJ_THREAD_BASE(gc64));
	thread->stack_start = lj_ref(state + LJ_THREAD_STACK(gc64), gc64);
	thread->stack_end = lj_ref(state + LJ_THREAD_MAXSTACK(gc64), gc64) + LJ_STACK_SLACK;
	/* This also notices a layout that an exec has made stale. */
	return in_interpreter(walk, fetch_integer(8, thread->global + walk->vm.dispatch));
}

/* The stack may end within the window. A failed read leaves zeros, which are no frame. */
static __always_inline bool fill_window(struct walk *walk)
{
	uint64_t rest = PAGE_BYTES - walk->cursor % PAGE_BYTES;

	if (fetch(walk->window, sizeof(walk->window), walk->cursor))
		return true;
	barrier_var(rest);
	return rest < sizeof(walk->window) && fetch(walk->window, (uint32_t)rest, walk->cursor);
}

static long try_cframe(uint32_t index, struct walk **context)
{
	struct walk *walk = *context;
	const bool gc64 = walk->vm.gc64;
	const uint32_t offset = index * LJ_CFRAME_ALIGN % SCAN_WINDOW;
	const uint8_t *cframe = walk->window + offset;

	if (!offset && !fill_window(walk))
		return LOOP_DONE;
	if (lj_cframe_is_plausible(walk->cursor, cframe, cframe_locals(walk), gc64) &&
	    load_thread(walk, lj_ref(cframe + LJ_CFRAME_THREAD(gc64), gc64)) &&
	    walk->thread.cframe == walk->cursor) {
		walk->found = true;
		return LOOP_DONE;
	}
	walk->cursor += LJ_CFRAME_ALIGN;
	return LOOP_ON;
}

static __noinline bool find_thread(struct walk *walk, uint64_t from, uint32_t reach)
{
	walk->found = false;
	walk->cursor = (from + LJ_CFRAME_ALIGN - 1) & ~(uint64_t)(LJ_CFRAME_ALIGN - 1);
	bpf_loop(reach / LJ_CFRAME_ALIGN, try_cframe, &walk, 0);
	return walk->found;
}

static long try_current_thread(uint32_t index, struct walk **context)
{
	struct walk *walk = *context;
	uint64_t global = walk->vm.globals[index % WALKER_MAX_GLOBALS];

	walk->found = load_thread(walk, fetch_ref(walk, global + walk->vm.current_thread)) &&
		      walk->thread.cframe - walk->out.sp < FAR_REACH;
	return walk->found ? LOOP_DONE : LOOP_ON;
}

static __always_inline bool find_innermost_thread(struct walk *walk)
{
	if (!find_thread(walk, walk->out.sp, INNER_REACH))
		bpf_loop(walk->vm.global_count, try_current_thread, &walk, 0);
	return walk->found;
}

static long list_cframe(uint32_t index, struct walk **context)
{
	struct walk *walk = *context;
	const uint32_t locals = cframe_locals(walk);
	uint64_t previous;

	if (!fetch(walk->object, locals, walk->cursor))
		return LOOP_DONE;
	emit(walk, WALKER_CFRAME, walk->cursor, lj_cframe_runs_lua(walk->object, walk->vm.gc64));
	previous = lj_cframe_address(lj_u64(walk->object + LJ_CFRAME_PREVIOUS(locals)));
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
