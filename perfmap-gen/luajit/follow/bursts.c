#include "perfmap-gen/luajit/follow/bursts.h"

#include "lib/base/clock.h"
#include "lib/luastack/luastack.h"

#include <bpf/bpf.h>

/* The window is set so that a burst costs a thread this much. It is cut short at thrice that. */
#define BURST_COST_NS (25 * NS_PER_MS)
#define MOST_COST_NS (3 * BURST_COST_NS)
#define TIME_PER_COST 18U
#define FIRST_WINDOW_NS ((uint64_t)100000)
#define LONGEST_WINDOW_NS (200 * NS_PER_MS)
#define CHECK_NS (3 * NS_PER_MS)
#define FADING 0.8
#define MOST_STRETCH 2.0

struct progress_of_burst {
	uint64_t covered; /* by the thread that has covered least */
	uint64_t lost;	  /* by the one that has lost most */
};

static uint64_t walker_time(const struct follower *follower)
{
	return monotonic_ns() - (uint64_t)follower->clock_offset;
}

static void tell_walker(const struct follower *follower, const struct walker_burst *burst)
{
	const uint32_t zero = 0;

	bpf_map_update_elem(walker_map(follower->walker, "burst"), &zero, burst, BPF_ANY);
}

static uint64_t next_window(const struct bursts *bursts)
{
	const double window = bursts->covered * BURST_COST_NS / (bursts->lost + 1);

	return (uint64_t)MIN(MAX(window, FIRST_WINDOW_NS), LONGEST_WINDOW_NS);
}

static void begin(struct bursts *bursts, const struct follower *follower)
{
	bursts->current = (struct walker_burst){ ++bursts->count, 0, next_window(bursts) };
	tell_walker(follower, &bursts->current);
	events_enable(walker_events(follower->walker), true);
	bursts->current.start = walker_time(follower);
	tell_walker(follower, &bursts->current);
	bursts->pause = bursts->last_end ? bursts->current.start - bursts->last_end : 0;
}

/* With `out`, it also writes by how much each thread's bytes are to be scaled. */
static struct progress_of_burst read_meters(const struct bursts *bursts,
					    const struct follower *follower, struct text *out)
{
	const struct walker_burst *burst = &bursts->current;
	const int meters = walker_map(follower->walker, "meters");
	const uint64_t now = walker_time(follower);
	struct progress_of_burst all = { MIN(now - burst->start, burst->window), 0 };
	struct walker_meter meter;
	uint32_t tid;

	for (const uint32_t *last = NULL; !bpf_map_get_next_key(meters, last, &tid); last = &tid) {
		struct luastack_burst record = { now, tid, 0 };
		uint64_t own, covered;

		if (bpf_map_lookup_elem(meters, &tid, &meter) || meter.burst != burst->number)
			continue;
		/* A thread that has been quiet for long has not merely been waiting for a CPU. */
		own = meter.own_time +
		      (now > meter.last_call + MOST_COST_NS ? now - meter.last_call : 0);
		covered = MIN(own, burst->window);
		all = (struct progress_of_burst){ MIN(all.covered, covered),
						  MAX(all.lost, meter.lost_time) };
		/* What the thread ran between the window's end and the burst's was not watched
		 * either. */
		record.percent =
			(uint32_t)MIN(100 * (bursts->pause + own) / MAX(covered, 1), INT32_MAX);
		if (out)
			luastack_add_record(out, LUASTACK_BURST, &record, sizeof(record));
	}
	return all;
}

/* Pauses are uneven, so that bursts do not fall into step with a program's timers. */
void bursts_stop(struct bursts *bursts, struct follower *follower)
{
	struct progress_of_burst done;
	double pause;

	if (!follower->walker || !bursts->current.number)
		return;
	events_enable(walker_events(follower->walker), false);
	tell_walker(follower, &(struct walker_burst){ 0 });
	done = read_meters(bursts, follower, &follower->stacks.pending);
	bursts->past = bursts->past * FADING + 1;
	bursts->covered = bursts->covered * FADING + (double)done.covered;
	bursts->lost = bursts->lost * FADING + (double)done.lost;
	pause = (bursts->lost * (TIME_PER_COST - 1) - bursts->covered) / bursts->past;
	bursts->current.number = 0;
	bursts->last_end = walker_time(follower);
	/* A thread that has to share its CPU needs longer to make up for the loss. */
	pause *= MIN((double)(bursts->last_end - bursts->current.start) /
			     (double)(done.covered + done.lost + 1),
		     MOST_STRETCH);
	bursts->due = monotonic_ns() + (uint64_t)(MAX(pause, 0) * (0.75 + drand48() / 2));
}

static bool is_over(const struct bursts *bursts, const struct follower *follower)
{
	const struct progress_of_burst so_far = read_meters(bursts, follower, NULL);

	return so_far.covered >= bursts->current.window || so_far.lost >= MOST_COST_NS;
}

uint64_t bursts_step(struct bursts *bursts, struct follower *follower)
{
	if (!follower->walker)
		return UINT64_MAX;
	if (!follower->followed)
		bursts->due = monotonic_ns() + CHECK_NS;
	if (bursts->current.number && is_over(bursts, follower))
		bursts_stop(bursts, follower);
	if (!bursts->current.number && bursts->due <= monotonic_ns())
		begin(bursts, follower);
	if (bursts->current.number)
		return monotonic_ns() + CHECK_NS;
	/* perfmap-record enables all of perf's events once, at a time of its own. */
	events_enable(walker_events(follower->walker), false);
	return bursts->due;
}
