// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * Runs for each sample of perf's own events, and sends the Lua stack of the sampled task to
 * perfmap-luajit. It only reads, and it always lets perf keep the sample.
 */
#include "perfmap-gen/luajit/bpf/cpu.h"

#define MAX_THREADS 32

static __always_inline void begin_walk(struct walk *walk)
{
	take_registers(walk);
	walk->out.trace = (struct walker_trace){ 0 };
	walk->out.global = 0;
	walk->out.count = 0;
	walk->frames = 0;
	views_forget(&walk->views);
	walk->wake = false;
}

/* A coroutine's resumer, or whatever else is running Lua farther up the C stack. */
static long walk_outer_thread(uint32_t index, struct walk **context)
{
	struct walk *walk = *context;

	if (walk->outcome == WALKER_CUT ||
	    !find_thread(walk, walk->cursor + walk->vm.cframe_size, OUTER_REACH))
		return LOOP_DONE;
	list_cframes(walk);
	walk_waiting_thread(walk);
	emit(walk, WALKER_THREAD_END, 0, index + 1 < MAX_THREADS ? walk->outcome : WALKER_CUT);
	return LOOP_ON;
}

static __always_inline void walk_threads(struct walk *walk)
{
	if (!find_innermost_thread(walk))
		return;
	walk->out.global = walk->thread.global;
	list_cframes(walk);
	walk_running_thread(walk);
	emit(walk, WALKER_THREAD_END, 0, walk->outcome);
	bpf_loop(MAX_THREADS, walk_outer_thread, &walk, 0);
}

static __always_inline void send_walk(struct walk *walk)
{
	uint64_t count = walk->out.count;

	if (count > WALKER_MAX_ENTRIES)
		return;
	walk->out.end_time = bpf_ktime_get_ns();
	send_stack(&walk->out,
		   offsetof(struct walker_stack, entries) + count * sizeof(struct walker_entry),
		   walk->wake);
}

static bool walk_sample(const struct walker_header *header, const struct walker_layout *layout)
{
	struct walk *walk = only_value(&walks);

	if (!walk)
		return true;
	walk->vm = *layout;
	walk->out.header = *header;
	walk->out.header.type = WALKER_STACK;
	begin_walk(walk);
	walk_threads(walk);
	/* An empty stack is sent too, so that its sample is not paired with a neighbour's. */
	if (walk->out.count || header->pid == header->layout_pid)
		send_walk(walk);
	return true;
}
