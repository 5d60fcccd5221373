/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * What every stack walker is built on: the maps, the entry points, and sending records. A walker
 * runs for each sample of perf's own events, and only reads. Its source defines struct
 * walker_layout, which is what it must know of one process, and WALKER_RING_BYTES; then includes
 * this file; and then defines walk_sample().
 *
 * Keep the state of a walk in a per-CPU map, not on the stack, and loop with bpf_loop(). The
 * verifier does not track values in a map, so it checks each loop's body once.
 */
#ifndef PERFMAP_FOLLOW_BPF_WALKER_H
#define PERFMAP_FOLLOW_BPF_WALKER_H

#include "lib/follow/bpf/protocol.h"
#include "lib/follow/bpf/task.h"
#include "lib/follow/bpf/view.h"

#define UNUSED __attribute__((unused))

/* What a bpf_loop() callback returns. */
#define LOOP_ON 0
#define LOOP_DONE 1

/* What a program returns to perf. */
#define DROP_SAMPLE 0
#define KEEP_SAMPLE 1

/* Declares a map whose keys are u32. */
#define WALKER_MAP(name, kind, entries, value_type) \
	struct {                                    \
		__uint(type, kind);                 \
		__uint(max_entries, entries);       \
		__type(key, uint32_t);              \
		__type(value, value_type);          \
	} name SEC(".maps")

WALKER_MAP(layouts, BPF_MAP_TYPE_HASH, WALKER_MAX_PROCESSES, struct walker_layout);
WALKER_MAP(settings, BPF_MAP_TYPE_ARRAY, 1, struct walker_settings);
WALKER_MAP(drops, BPF_MAP_TYPE_ARRAY, 1, uint64_t);
/* The walkers that share an event, for each kind of event: see lib/follow/events.h. */
WALKER_MAP(on_counters, BPF_MAP_TYPE_PROG_ARRAY, WALKER_SLOTS, uint32_t);
WALKER_MAP(on_tracepoints, BPF_MAP_TYPE_PROG_ARRAY, WALKER_SLOTS, uint32_t);
WALKER_MAP(on_probes, BPF_MAP_TYPE_PROG_ARRAY, WALKER_SLOTS, uint32_t);

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, WALKER_RING_BYTES);
} records SEC(".maps");

/* Gets a header that is complete but for its type. Says whether perf is to keep the sample. */
static bool walk_sample(const struct walker_header *header, const struct walker_layout *layout);

/* The value of a map that has only one, or only one for each CPU. */
static __always_inline void *only_value(void *map)
{
	const uint32_t zero = 0;

	return bpf_map_lookup_elem(map, &zero);
}

/*
 * Sends a sample's stack, or counts it as dropped. A wake-up costs the target more than a walk, so
 * unless the record is `urgent` the follower mostly comes by itself.
 */
static __always_inline void send_stack(void *record, uint64_t size, bool urgent)
{
	const bool wake =
		urgent || bpf_ringbuf_query(&records, BPF_RB_AVAIL_DATA) > WALKER_RING_BYTES / 4;
	uint64_t *dropped;

	if (!bpf_ringbuf_output(&records, record, size,
				wake ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP))
		return;
	dropped = only_value(&drops);
	if (dropped)
		__sync_fetch_and_add(dropped, 1);
}

/* Until we have heard of a fork, such as a new worker, its parent's layout serves. */
static __always_inline const struct walker_layout *identify(uint32_t namespace, bool with_forks,
							    struct walker_header *header)
{
	const struct task_struct *task = bpf_get_current_task_btf();
	const struct walker_layout *layout;

	header->pid = visible_id(task->group_leader, namespace);
	header->layout_pid = header->pid;
	layout = bpf_map_lookup_elem(&layouts, &header->layout_pid);
	if (!layout && with_forks) {
		header->layout_pid = visible_id(task->real_parent->group_leader, namespace);
		layout = bpf_map_lookup_elem(&layouts, &header->layout_pid);
	}
	if (layout)
		header->tid = visible_id(task, namespace);
	return layout;
}

static __noinline bool walk_if_followed(uint32_t namespace, bool with_forks)
{
	struct walker_header header = { .time = bpf_ktime_get_ns() };
	const struct walker_layout *layout = identify(namespace, with_forks, &header);

	return !layout || walk_sample(&header, layout);
}

/* A tail call returns only if its slot is empty, so each walker passes the sample to the next. */
static __always_inline int on_sample(void *context, void *walkers, bool with_forks)
{
	const struct walker_settings *set = only_value(&settings);

	if (!set)
		return KEEP_SAMPLE;
	if (!walk_if_followed(set->pid_namespace, with_forks))
		return DROP_SAMPLE;
	for (uint32_t slot = 1; slot < WALKER_SLOTS; slot++) {
		if (slot > set->slot)
			bpf_tail_call(context, walkers, slot);
	}
	return KEEP_SAMPLE;
}

// cppcheck-suppress unknownMacro
SEC("perf_event")
int on_counter(void *context)
{
	return on_sample(context, &on_counters, true);
}

/*
 * A program on a tracepoint or a probe runs for every process, whichever event it was given to,
 * and its verdict binds every user of that tracepoint. So these touch only the processes that
 * were named to us.
 */
SEC("tracepoint")
int on_tracepoint(void *context)
{
	return on_sample(context, &on_tracepoints, false);
}

SEC("kprobe")
int on_probe(void *context)
{
	return on_sample(context, &on_probes, false);
}

char LICENSE[] SEC("license") = "Dual MIT/GPL";

#endif
