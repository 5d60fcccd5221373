// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * Runs for each sample of perf's own events, and sends the Lua stack of the sampled task to
 * perfmap-luajit. It only reads.
 */
#include "perfmap-gen/luajit/bpf/allocations.h"
#include "perfmap-gen/luajit/bpf/leaf.h"

#define MAX_THREADS 32

static __always_inline void begin_walk(struct walk *walk)
{
	take_registers(walk);
	walk->out.trace = (struct walker_trace){ 0 };
	walk->out.global = 0;
	walk->out.traces_in_use = 0;
	walk->out.count = 0;
	walk->frames = 0;
	walk->last_chunk = 0;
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

/*
 * A thrashing compiler flushes its traces more often than the follower looks, so we note how far
 * their array is filled. Its first free slot shows that, unless it is a gap left by a dead trace.
 */
static __always_inline void count_traces(struct walk *walk)
{
	const uint64_t field = walk->thread.global + walk->vm.traces;
	const uint32_t next = (uint32_t)view_u64(&walk->views, field + LJ_JIT_FREE_TRACE);
	const uint32_t size = (uint32_t)view_u64(&walk->views, field + LJ_JIT_TRACE_SLOTS);
	const uint32_t step = LJ_REF_SIZE(walk->vm.gc64);
	const uint8_t *slots = view(&walk->views, view_ref(walk, field) + (uint64_t)next * step);
	uint64_t used = 0;

	for (uint32_t at = 0; slots && at < VIEW_BYTES; at += sizeof(uint32_t))
		used |= lj_u32(slots + at);
	if (slots && (!used || next + VIEW_BYTES / step > size))
		walk->out.traces_in_use = next;
}

static __always_inline void walk_threads(struct walk *walk)
{
	if (!find_innermost_thread(walk))
		return;
	walk->out.global = walk->thread.global;
	walk->out.state = (int32_t)view_u64(&walk->views, walk->thread.global + walk->vm.state);
	if (walk->out.state < walk->vm.state_in_c - LJ_STATES_FROM_C_TO_EXIT)
		count_traces(walk);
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
	struct walker_meter *meter = NULL;
	uint64_t bytes = 0;

	if (!walk)
		return true;
	if (layout->allocator) {
		const struct allocator_call call = allocator_call();

		if (call.address == layout->allocator)
			meter = meter_call(header, call.old_size, call.new_size, &bytes);
		if (!bytes)
			return false;
	}
	walk->out.bytes = bytes;
	walk->vm = *layout;
	walk->out.header = *header;
	walk->out.header.type = WALKER_STACK;
	begin_walk(walk);
	walk_threads(walk);
	/* An empty stack is sent too, so that its sample is not paired with a neighbour's. */
	if (walk->out.count || header->pid == header->layout_pid)
		send_walk(walk);
	if (meter)
		meter_skip(meter, bpf_ktime_get_ns());
	return true;
}
