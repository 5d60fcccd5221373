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
/* Of a thread in a burst. They come within milliseconds, and perf's buffer must hold them. */
#define WANTED_SAMPLES 200U
/* A trap costs about a microsecond, or six in a virtual machine. */
#define FIRST_TRAP_NS 4000U
#define MOST_TRAP_NS 32000U
/* What a program is taken to spend between two calls that are too close together to be timed. */
#define CALL_NS 40U
/* About what perf takes to write a sample, after we have returned. */
#define SAMPLE_NS 30000U

WALKER_MAP(burst, BPF_MAP_TYPE_ARRAY, 1, struct walker_burst);
WALKER_MAP(meters, BPF_MAP_TYPE_LRU_HASH, MAX_METERS, struct walker_meter);

static __always_inline struct walker_meter *meter_of(uint32_t tid)
{
	static const struct walker_meter fresh = { .trap_cost = FIRST_TRAP_NS };
	struct walker_meter *meter = bpf_map_lookup_elem(&meters, &tid);

	if (meter)
		return meter;
	bpf_map_update_elem(&meters, &tid, &fresh, BPF_ANY);
	return bpf_map_lookup_elem(&meters, &tid);
}

/* The thread is expected to allocate at the rate that it had in its last burst. */
static __always_inline void begin_burst(struct walker_meter *meter, const struct walker_burst *now,
					uint64_t time, uint64_t waited)
{
	const uint64_t expected =
		meter->bytes * (now->window / 1024) / (meter->own_time / 1024 + 1);
	const uint64_t interval = SHORTEST_INTERVAL + expected / WANTED_SAMPLES;
	const int64_t quiet = now->start ? (int64_t)(time - now->start - waited) : 0;

	*meter = (struct walker_meter){
		.burst = now->number,
		.own_time = quiet > 0 ? (uint64_t)quiet : 0,
		.trap_cost = meter->trap_cost,
		.interval = interval,
		.countdown = (int64_t)(bpf_get_prandom_u32() % interval),
	};
}

/*
 * Splits the time between two calls into the trap's and the program's. The trap's cost is taken to
 * be what a fifth of these gaps stay below, since the collector frees one object after another.
 */
static __always_inline void count_gap(struct walker_meter *meter, uint64_t gap)
{
	const uint64_t ours = meter->trap_cost + (meter->was_sampled ? SAMPLE_NS : 0);
	const uint64_t own = gap > 2 * ours ? gap - ours : CALL_NS;

	meter->own_time += own;
	meter->lost_time += gap > own ? gap - own : 0;
	if (gap < meter->trap_cost)
		meter->trap_cost -= meter->trap_cost / 64;
	else if (meter->trap_cost < MOST_TRAP_NS)
		meter->trap_cost += meter->trap_cost / 256 + 1;
}

/* Time on a run queue is neither the program's nor ours. */
static __always_inline void time_call(struct walker_meter *meter, const struct walker_burst *now,
				      uint64_t time)
{
	const struct task_struct *task = bpf_get_current_task_btf();
	const uint64_t total =
		bpf_core_field_exists(task->sched_info.run_delay) ? task->sched_info.run_delay : 0;
	const uint64_t waited = total - meter->waited;
	const int64_t gap = (int64_t)(time - meter->last_call - waited);

	if (meter->burst != now->number)
		begin_burst(meter, now, time, waited);
	else
		count_gap(meter, gap > 0 ? (uint64_t)gap : 0);
	meter->waited = total;
	meter->last_call = time;
}

/*
 * Marks lie along the allocated bytes, one to an interval on average. They are uneven, so as not to
 * fall into step with a loop. Returns the bytes that those in this block stand for.
 */
static __always_inline uint64_t count_bytes(struct walker_meter *meter, uint64_t size)
{
	const uint64_t interval = meter->interval;
	uint64_t marks;

	meter->bytes += size;
	meter->countdown -= (int64_t)size;
	if (meter->countdown >= 0)
		return 0;
	marks = (uint64_t)-meter->countdown / interval + 1;
	/* The thread allocates far more than was expected. */
	if (++meter->samples > WANTED_SAMPLES && meter->samples % 16 == 0)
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
	struct walker_meter *meter = now && now->number ? meter_of(header->tid) : NULL;

	if (!meter)
		return NULL;
	time_call(meter, now, header->time);
	if (new_size > old_size && meter->own_time < now->window)
		*bytes = count_bytes(meter, new_size - old_size);
	meter->was_sampled = *bytes != 0;
	return meter;
}

/* Leaves the time of a walk out of the next gap. */
static __always_inline void meter_skip(struct walker_meter *meter, uint64_t until)
{
	meter->lost_time += until - meter->last_call;
	meter->last_call = until;
}

#endif
