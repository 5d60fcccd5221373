#include "lib/profile/offcpu.h"

#include "lib/base/clock.h"
#include "lib/cli/message.h"

#include <inttypes.h>

/* Below these shares, in percent, nothing is said. */
#define NOTABLE_PREEMPTION 10
#define NOTABLE_LACK_OF_STACKS 1

enum thread_state {
	THREAD_RUNNING,
	THREAD_SAMPLED, /* on its way off the CPU */
	THREAD_BLOCKED,
	THREAD_PREEMPTED,
	THREAD_EXITED,
};

struct wait {
	enum thread_state state;
	uint64_t handle;
	uint64_t since;
};

void offcpu_deinit(struct offcpu *offcpu)
{
	u64map_deinit(&offcpu->by_tid);
	vec_deinit(&offcpu->waits);
}

static struct wait *wait_of(struct offcpu *offcpu, uint32_t tid)
{
	const uint64_t *index = u64map_find(&offcpu->by_tid, tid);

	if (index)
		return &offcpu->waits.items[*index];
	if (!vec_push(&offcpu->waits, (struct wait){ THREAD_RUNNING, 0, 0 }) ||
	    !u64map_set(&offcpu->by_tid, tid, offcpu->waits.count - 1))
		return NULL;
	return &offcpu->waits.items[offcpu->waits.count - 1];
}

/* If the thread seems to be waiting still, its return was lost, and so is that wait. */
bool offcpu_sample(struct offcpu *offcpu, uint32_t tid, uint64_t handle)
{
	struct wait *wait = wait_of(offcpu, tid);

	if (wait && wait->state != THREAD_EXITED)
		*wait = (struct wait){ .state = THREAD_SAMPLED, .handle = handle };
	return wait;
}

static bool end_wait(struct offcpu *offcpu, struct wait *wait, uint64_t time)
{
	const struct weighing weighing = {
		.handle = wait->handle,
		.time = MAX(wait->since, offcpu->range.from),
		.weight = time_range_overlap(offcpu->range, wait->since, time),
		.preempted = wait->state == THREAD_PREEMPTED,
	};
	bool blocked = wait->state == THREAD_BLOCKED;

	wait->state = THREAD_RUNNING;
	offcpu->blocked_ns += blocked ? weighing.weight : 0;
	offcpu->preempted_ns += weighing.preempted ? weighing.weight : 0;
	if (!weighing.weight || !(blocked || (weighing.preempted && offcpu->with_preempted)))
		return true;
	return offcpu->sink->weigh(offcpu->sink->context, &weighing);
}

static void begin_wait(struct offcpu *offcpu, struct wait *wait, bool preempted, uint64_t time)
{
	if (wait->state == THREAD_EXITED)
		return;
	offcpu->switches++;
	if (wait->state != THREAD_SAMPLED) {
		offcpu->switches_without_stack++;
		wait->state = THREAD_RUNNING;
		return;
	}
	wait->state = preempted ? THREAD_PREEMPTED : THREAD_BLOCKED;
	wait->since = time;
}

bool offcpu_switch(struct offcpu *offcpu, const struct perf_record *record,
		   const struct perf_sample *trailer)
{
	struct wait *wait;

	/* A CPU's idle task waits for nothing, and a thread that has been reaped has no id left. */
	if (!trailer->tid || trailer->tid == UINT32_MAX)
		return true;
	wait = wait_of(offcpu, trailer->tid);
	if (!wait)
		return false;
	if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT))
		return end_wait(offcpu, wait, trailer->time);
	begin_wait(offcpu, wait, record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT, trailer->time);
	return true;
}

bool offcpu_exit(struct offcpu *offcpu, uint32_t tid)
{
	struct wait *wait = wait_of(offcpu, tid);

	if (wait)
		wait->state = THREAD_EXITED;
	return wait;
}

bool offcpu_finish(struct offcpu *offcpu)
{
	vec_for_each(wait, &offcpu->waits)
		if (!end_wait(offcpu, wait, offcpu->end))
			return false;
	offcpu_deinit(offcpu);
	return true;
}

/* Each window has its own reading of the wall clock, but a span without a date moves by a day. */
static bool is_same_moment(uint64_t a, uint64_t b)
{
	return MAX(a, b) - MIN(a, b) < NS_PER_SECOND;
}

bool offcpu_begin(struct offcpu *offcpu, uint64_t start, struct time_range range)
{
	const bool continues = start == offcpu->end &&
			       is_same_moment(range.from, offcpu->range.from) &&
			       is_same_moment(range.to, offcpu->range.to);

	if (!continues && !offcpu_finish(offcpu))
		return false;
	/* Over many windows, the id of a thread that has exited goes to another. */
	vec_for_each(wait, &offcpu->waits)
		if (wait->state == THREAD_EXITED)
			wait->state = THREAD_RUNNING;
	offcpu->range = range;
	return true;
}

void offcpu_warn(const struct offcpu *offcpu)
{
	if (offcpu->switches_without_stack * 100 > offcpu->switches * NOTABLE_LACK_OF_STACKS)
		cli_warn("%" PRIu64 " of %" PRIu64
			 " waits have no stack, and are left out\n"
			 "  sample every switch: perfmap-record --off-cpu, or perf record -c 1",
			 offcpu->switches_without_stack, offcpu->switches);
	if (!offcpu->with_preempted &&
	    offcpu->preempted_ns > offcpu->blocked_ns / 100 * NOTABLE_PREEMPTION)
		cli_say("threads also waited %.3f s for a CPU, which --weight off-cpu --preempted adds",
			(double)offcpu->preempted_ns / NS_PER_SECOND);
}
