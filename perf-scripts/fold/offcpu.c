#include "perf-scripts/fold/offcpu.h"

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
	uint32_t stack;
	uint64_t since;
};

void offcpu_deinit(struct offcpu *offcpu)
{
	u64map_deinit(&offcpu->by_tid);
	vec_deinit(&offcpu->waits);
}

bool offcpu_is_switch_event(const struct perf_event *event)
{
	if (event->attr.type == PERF_TYPE_SOFTWARE)
		return event->attr.config == PERF_COUNT_SW_CONTEXT_SWITCHES;
	return event->attr.type == PERF_TYPE_TRACEPOINT && event->name &&
	       span_starts(span_of(event->name), "sched:sched_switch");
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
bool offcpu_sample(struct offcpu *offcpu, uint32_t tid, uint32_t stack)
{
	struct wait *wait = wait_of(offcpu, tid);

	if (wait && wait->state != THREAD_EXITED)
		*wait = (struct wait){ .state = THREAD_SAMPLED, .stack = stack };
	return wait;
}

static void end_wait(struct offcpu *offcpu, struct wait *wait, uint64_t time)
{
	uint64_t length = filter_overlap(offcpu->filter, wait->since, time);

	if (wait->state == THREAD_BLOCKED)
		offcpu->blocked_ns += length;
	if (wait->state == THREAD_PREEMPTED)
		offcpu->preempted_ns += length;
	if (wait->state == THREAD_BLOCKED ||
	    (wait->state == THREAD_PREEMPTED && offcpu->with_preempted))
		stacks_add(&offcpu->profile->stacks, wait->stack, length);
	wait->state = THREAD_RUNNING;
}

static bool begin_wait(struct offcpu *offcpu, struct wait *wait, bool preempted, uint64_t time)
{
	if (wait->state == THREAD_EXITED)
		return true;
	offcpu->switches++;
	if (wait->state != THREAD_SAMPLED) {
		offcpu->switches_without_stack++;
		wait->state = THREAD_RUNNING;
		return true;
	}
	wait->state = preempted ? THREAD_PREEMPTED : THREAD_BLOCKED;
	wait->since = time;
	return !preempted || !offcpu->with_preempted ||
	       profile_marked_stack(offcpu->profile, wait->stack, "[preempted]", &wait->stack);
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
	if (record->misc & PERF_RECORD_MISC_SWITCH_OUT)
		return begin_wait(offcpu, wait, record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT,
				  trailer->time);
	end_wait(offcpu, wait, trailer->time);
	return true;
}

bool offcpu_exit(struct offcpu *offcpu, uint32_t tid)
{
	struct wait *wait = wait_of(offcpu, tid);

	if (wait)
		wait->state = THREAD_EXITED;
	return wait;
}

void offcpu_finish(struct offcpu *offcpu, uint64_t time)
{
	vec_for_each(wait, &offcpu->waits)
		end_wait(offcpu, wait, time);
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
		cli_say("threads also waited %.3f s for a CPU, which --preempted adds",
			(double)offcpu->preempted_ns / NS_PER_SECOND);
}
