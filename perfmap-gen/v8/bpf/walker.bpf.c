// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * For each of perf's samples, sends perfmap-v8 what cannot be had later: the whole stack, the ids
 * of the functions on it, and the functions that await them.
 */
#include "perfmap-gen/v8/bpf/frames.h"

/* A stack whose top is further away than this is not the thread's own: a coroutine's, say. */
#define MAX_STACK_DEPTH (1U << 30)
#define OTHER_STACK_BYTES (64U << 10)

struct task_struct___stack {
	struct mm_struct {
		unsigned long start_stack;
	} __attribute__((preserve_access_index)) * mm;
} __attribute__((preserve_access_index));

/* The main thread's stack ends at its arguments. Another's ends at its thread-local storage. */
static __always_inline void find_top(struct walk *walk)
{
	const struct task_struct___stack *task = (const void *)bpf_get_current_task_btf();
	const uint64_t sp = walk->machine.sp;
	const uint64_t to_arguments = BPF_CORE_READ(task, mm, start_stack) - sp;
	const uint64_t to_storage = walk->machine.thread_pointer - sp;
	uint64_t depth = to_arguments < to_storage ? to_arguments : to_storage;

	walk->out.summary.is_cut = depth > WALKER_MAX_STACK;
	if (depth > WALKER_MAX_STACK)
		depth = depth > MAX_STACK_DEPTH ? OTHER_STACK_BYTES : WALKER_MAX_STACK;
	walk->out.summary.top = sp + depth / 8 * 8;
}

/* By thread. perfmap-v8 fills it in. */
WALKER_MAP(loops, BPF_MAP_TYPE_LRU_HASH, WALKER_MAX_LOOPS, struct walker_loop);

/* The time serves for an old libuv. It also moves on in mid-turn, when a timer is set. */
static __always_inline void read_loop(struct walker_summary *summary, uint32_t tid)
{
	const struct walker_loop *loop = bpf_map_lookup_elem(&loops, &tid);

	summary->loop_pass = 0;
	if (loop && fetch(&summary->loop_pass, 8, loop->count) && !summary->loop_pass)
		fetch(&summary->loop_pass, 8, loop->time);
}

static long send_page(uint32_t index, struct walk **context)
{
	struct walk *walk = *context;
	const uint64_t address = (walk->machine.sp / WALKER_PAGE + index) * WALKER_PAGE;
	struct walker_page *page;

	if (address >= walk->out.summary.top)
		return LOOP_DONE;
	page = bpf_ringbuf_reserve(&records, sizeof(*page), 0);
	if (!page) {
		walk->has_lost_piece = true;
		return LOOP_DONE;
	}
	if (!fetch(page->bytes, WALKER_PAGE, address)) {
		bpf_ringbuf_discard(page, BPF_RB_NO_WAKEUP);
		return LOOP_ON;
	}
	page->piece = walk->out.piece;
	page->piece.header.type = WALKER_STACK_PAGE;
	page->address = address;
	bpf_ringbuf_submit(page, BPF_RB_NO_WAKEUP);
	walk->out.piece.number++;
	return LOOP_ON;
}

static __always_inline void begin_walk(struct walk *walk, const struct walker_header *header)
{
	struct walker_summary *summary = &walk->out.summary;

	walk->out.piece = (struct walker_piece){ *header, bpf_get_smp_processor_id(), 0 };
	__builtin_memset(&walk->known, 0, sizeof(walk->known));
	walk->count = walk->frames = walk->chain = 0;
	walk->has_function = walk->has_left_v8 = walk->has_lost_piece = walk->wake = false;
	walk->promise = 0;
	read_machine(&walk->machine);
	summary->ip = walk->machine.ip;
	summary->sp = walk->machine.sp;
	summary->link = walk->machine.link;
	summary->code_mask = UINT64_MAX >> (64 - CODE_BITS);
	summary->callee = identify_function(walk, walk->machine.callee) == FUNCTION_OF_SCRIPT
				  ? walk->function
				  : (struct walker_function){ 0 };
	find_top(walk);
	read_loop(summary, header->tid);
}

static __always_inline void end_walk(struct walk *walk)
{
	uint64_t count = walk->count;

	barrier_var(count);
	if (walk->has_lost_piece || count > WALKER_BATCH) {
		uint64_t *dropped = only_value(&drops);

		if (dropped)
			__sync_fetch_and_add(dropped, 1);
		return;
	}
	walk->out.piece.header.type = WALKER_LAST_ENTRIES;
	walk->out.summary.end_time = bpf_ktime_get_ns();
	send_stack(&walk->out,
		   offsetof(struct walker_entries, entries) + count * sizeof(struct walker_entry),
		   walk->wake);
}

static bool walk_sample(const struct walker_header *header, const struct walker_layout *layout)
{
	struct walk *walk = only_value(&walks);

	/* Node forks only to run another program. */
	if (!walk || header->pid != header->layout_pid)
		return true;
	walk->vm = *layout;
	begin_walk(walk, header);
	walk_frames(walk, walk->machine.fp);
	walk_awaiters(walk);
	bpf_loop(WALKER_MAX_STACK / WALKER_PAGE + 1, send_page, &walk, 0);
	end_walk(walk);
	return true;
}
