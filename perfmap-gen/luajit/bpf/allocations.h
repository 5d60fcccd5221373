/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * With --alloc, perf's event is a breakpoint on the VM's allocator, and this runs for each call.
 * It samples bytes rather than calls: a block is as likely to be chosen as it is large.
 */
#ifndef PERFMAP_LUAJIT_BPF_ALLOCATIONS_H
#define PERFMAP_LUAJIT_BPF_ALLOCATIONS_H

#include "perfmap-gen/luajit/bpf/walk.h"

#define MAX_METERS 4096
#define SHORTEST_INTERVAL 256U
/* A gap between two frees that is this many times the shortest has had other work in it. */
#define SWEEP_GAP_SPREAD 4U
/* About what perf takes to write a sample, after we have returned. */
#define SAMPLE_NS 30000U

WALKER_MAP(burst, BPF_MAP_TYPE_ARRAY, 1, struct walker_burst);
WALKER_MAP(meters, BPF_MAP_TYPE_LRU_HASH, MAX_METERS, struct walker_meter);

static __always_inline struct walker_meter *meter_of(uint32_t tid)
{
	static const struct walker_meter fresh = { .shortest_gap = UINT32_MAX };
	struct walker_meter *meter = bpf_map_lookup_elem(&meters, &tid);

	if (meter)
		return meter;
	bpf_map_update_elem(&meters, &tid, &fresh, BPF_ANY);
	return bpf_map_lookup_elem(&meters, &tid);
}

/* The thread is expected to allocate as much as it did in its last burst. */
static __always_inline void begin_burst(struct walker_meter *meter, const struct walker_burst *now,
					uint64_t time)
{
	const uint64_t interval = SHORTEST_INTERVAL + meter->bytes / (now->samples + 1);

	*meter = (struct walker_meter){
		.burst = now->start,
		.first_call = time,
		.sleeps = meter->sleeps,
		.shortest_gap = meter->shortest_gap,
		.interval = interval,
		.countdown = (int64_t)(bpf_get_prandom_u32() % interval),
	};
}

static __always_inline void count_gap(struct walker_meter *meter, uint64_t gap, bool is_free)
{
	meter->ran += gap;
	if (meter->was_sampled) {
		meter->gap_time += gap > SAMPLE_NS ? gap - SAMPLE_NS : 0;
		return;
	}
	meter->gap_time += gap;
	meter->gaps++;
	if (gap && gap < meter->shortest_gap)
		meter->shortest_gap = gap;
	if (is_free && meter->was_free && gap < meter->shortest_gap * SWEEP_GAP_SPREAD) {
		meter->sweep_time += gap;
		meter->sweep_gaps++;
	}
}

static __always_inline void time_call(struct walker_meter *meter, uint64_t time, bool is_free)
{
	const struct task_struct *task = bpf_get_current_task_btf();
	const uint64_t waited =
		bpf_core_field_exists(task->sched_info.run_delay) ? task->sched_info.run_delay : 0;
	const int64_t gap = (int64_t)(time - meter->last_call - (waited - meter->waited));

	if (meter->last_call)
		count_gap(meter, gap > 0 ? (uint64_t)gap : 0, is_free);
	meter->has_slept |= task->nvcsw != meter->sleeps;
	meter->sleeps = task->nvcsw;
	meter->waited = waited;
	meter->was_free = is_free;
}

/*
 * Marks lie along the allocated bytes, one to an interval on average. They are uneven, so as not to
 * fall into step with a loop. Returns the bytes that those in this block stand for.
 */
static __always_inline uint64_t count_bytes(struct walker_meter *meter, uint64_t size,
					    uint32_t wanted)
{
	const uint64_t interval = meter->interval;
	uint64_t marks;

	meter->bytes += size;
	meter->countdown -= (int64_t)size;
	if (meter->countdown >= 0)
		return 0;
	marks = (uint64_t)-meter->countdown / interval + 1;
	/* The thread allocates far more than was expected. */
	if (++meter->samples > wanted && meter->samples % 16 == 0)
		meter->interval *= 2;
	meter->countdown += (int64_t)((marks - 1) * interval + meter->interval / 2 +
				      bpf_get_prandom_u32() % meter->interval);
	return (marks - 1) * interval + meter->interval;
}

/* The thread's meter, if this call is within a burst. Sets the bytes that its sample stands for. */
static __always_inline struct walker_meter *meter_call(const struct walker_header *header,
						       uint64_t old_size, uint64_t new_size,
						       uint64_t *bytes)
{
	const struct walker_burst *now = only_value(&burst);
	struct walker_meter *meter = now && now->start ? meter_of(header->tid) : NULL;

	if (!meter)
		return NULL;
	if (meter->burst != now->start)
		begin_burst(meter, now, header->time);
	time_call(meter, header->time, !new_size);
	*bytes = new_size > old_size ? count_bytes(meter, new_size - old_size, now->samples) : 0;
	meter->was_sampled = *bytes != 0;
	meter->last_call = header->time;
	return meter;
}

/* Leaves the time of a walk out of the next gap. */
static __always_inline void meter_skip(struct walker_meter *meter, uint64_t until)
{
	meter->ran += until - meter->last_call;
	meter->last_call = until;
}

#endif
