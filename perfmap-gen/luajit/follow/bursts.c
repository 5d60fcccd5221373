#include "perfmap-gen/luajit/follow/bursts.h"

#include "lib/base/clock.h"
#include "lib/luastack/luastack.h"
#include "perfmap-gen/luajit/bpf/protocol.h"

#include <bpf/bpf.h>

/* A burst must span many rounds of a program's loops, or it would favour where it tends to begin.
 */
#define BURST_NS (40 * NS_PER_MS)
/* The first has no pause to stand for. It tells how much the threads allocate, and at what cost. */
#define FIRST_BURST_NS (4 * NS_PER_MS)
#define TIME_PER_COST 16U /* so a thread loses about 6% of its time */
#define SHORTEST_PAUSE_NS NS_PER_MS
#define NS_PER_SAMPLE NS_PER_MS
#define MOST_SAMPLES 600U
/* The least that a program itself takes for a call of the allocator, as when it sweeps. */
#define CALL_NS 25.0
#define FEW_GAPS 100U

static void tell_walker(const struct follower *follower, struct walker_burst burst)
{
	const uint32_t zero = 0;

	bpf_map_update_elem(walker_map(follower->walker, "burst"), &zero, &burst, BPF_ANY);
}

static void begin(struct bursts *bursts, const struct follower *follower)
{
	const uint64_t now = monotonic_ns();
	const uint64_t length = bursts->last_end ? BURST_NS : FIRST_BURST_NS;

	bursts->pause = bursts->last_end ? now - bursts->last_end : 0;
	bursts->start = now - (uint64_t)follower->clock_offset;
	bursts->due = now + length;
	tell_walker(follower,
		    (struct walker_burst){
			    bursts->start,
			    (uint32_t)MIN((bursts->pause + BURST_NS) / NS_PER_SAMPLE, MOST_SAMPLES),
			    0 });
	events_enable(walker_events(follower->walker), true);
}

/* How long the thread would have taken, from its first call to its last, with no breakpoint. */
static double own_time(struct bursts *bursts, const struct walker_meter *meter)
{
	const double gaps = (double)meter->gaps;
	double trap_cost;

	if (meter->sweep_gaps >= FEW_GAPS)
		bursts->trap_cost = (double)meter->sweep_time / (double)meter->sweep_gaps - CALL_NS;
	trap_cost = bursts->trap_cost > 0 ? bursts->trap_cost : (double)meter->shortest_gap;
	return MAX((double)meter->gap_time - gaps * trap_cost, (gaps + 1) * CALL_NS);
}

/* A thread that calls all the time and never sleeps was waiting for a CPU during those two. */
static double time_before_and_after(const struct walker_meter *meter, uint64_t end)
{
	if (!meter->has_slept && meter->gaps >= FEW_GAPS)
		return 0;
	return (double)(meter->first_call - MIN(meter->burst, meter->first_call) + end -
			MIN(meter->last_call, end));
}

/* Writes the scale of each thread that took part, and returns the most that any of them lost. */
static uint64_t write_scales(struct bursts *bursts, struct follower *follower, uint64_t end)
{
	const int meters = walker_map(follower->walker, "meters");
	struct walker_meter meter;
	double cost = 0;
	uint32_t tid;

	for (const uint32_t *last = NULL; !bpf_map_get_next_key(meters, last, &tid); last = &tid) {
		struct luastack_burst record = { end, tid, 0 };
		double own, covered;

		if (bpf_map_lookup_elem(meters, &tid, &meter) || meter.burst != bursts->start)
			continue;
		own = own_time(bursts, &meter);
		covered = own + time_before_and_after(&meter, end);
		cost = MAX(cost, (double)meter.ran - own);
		record.percent =
			(uint32_t)MIN(100 * (1 + (double)bursts->pause / covered), INT32_MAX);
		luastack_add_record(&follower->stacks.pending, LUASTACK_BURST, &record,
				    sizeof(record));
	}
	return (uint64_t)cost;
}

/* Pauses are uneven, so that bursts do not fall into step with a program's timers. */
static void finish(struct bursts *bursts, struct follower *follower)
{
	const uint64_t now = monotonic_ns();
	uint64_t cost, period, pause;

	tell_walker(follower, (struct walker_burst){ 0 });
	cost = write_scales(bursts, follower, monotonic_ns() - (uint64_t)follower->clock_offset);
	/* The cost is forgotten slowly: a pause must not depend on what the next burst would find.
	 */
	bursts->cost = MAX(cost, MIN(bursts->cost, BURST_NS) * 7 / 8);
	period = bursts->cost * TIME_PER_COST;
	pause = period - MIN(period, BURST_NS);
	bursts->start = 0;
	bursts->last_end = now;
	bursts->due = now + pause * 3 / 4 + (uint64_t)(drand48() * (double)pause / 2);
}

void bursts_stop(struct bursts *bursts, struct follower *follower)
{
	if (!follower->walker || !bursts->start)
		return;
	events_enable(walker_events(follower->walker), false);
	finish(bursts, follower);
}

uint64_t bursts_step(struct bursts *bursts, struct follower *follower)
{
	if (!follower->walker || !follower->followed)
		return UINT64_MAX;
	if (bursts->start && bursts->due <= monotonic_ns())
		bursts_stop(bursts, follower);
	if (!bursts->start && bursts->due <= monotonic_ns() + SHORTEST_PAUSE_NS)
		begin(bursts, follower);
	/* perfmap-record enables all of perf's events once, at a time of its own. */
	if (!bursts->start)
		events_enable(walker_events(follower->walker), false);
	return bursts->due;
}
