#include "inject/agent/threads/visit.h"

#include "inject/agent/listing/snapshot.h"
#include "inject/agent/session.h"
#include "inject/agent/v8/events.h"

#define QUIET_TIME (2 * NS_PER_MS)
#define QUIET_POLL (NS_PER_MS / 5)

static atomic_uint visitors;

static void post(struct thread *thread, enum outcome outcome, const uint64_t *frames, size_t count)
{
	const struct record record = { .kind = RECORD_VISIT,
				       .payload_size = (uint32_t)(count * sizeof(*frames)),
				       .time = monotonic_ns(),
				       .thread = thread,
				       .outcome = outcome };

	session_post(&record, frames);
}

/* Only this thread will exist in the child, so a lock that another holds now stays locked there. */
static bool await_quiet(void)
{
	uint64_t deadline = monotonic_ns() + QUIET_TIME;

	while (threads_helpers_are_busy()) {
		if (monotonic_ns() > deadline)
			return false;
		sys_sleep(QUIET_POLL);
	}
	return true;
}

static void take_snapshot(struct thread *thread, struct isolate *isolate, bool trial)
{
	if (!snapshot_reserve()) {
		post(thread, OUTCOME_PUT_OFF, NULL, 0);
		return;
	}
	/* First, so that nothing is missed between the listing and the events. */
	if (!trial)
		events_hook(isolate, V8_NEW_CODE_ONLY);
	if (await_quiet() || thread->setbacks >= PATIENCE) {
		snapshot_take(thread, isolate, trial);
		return;
	}
	snapshot_release();
	post(thread, OUTCOME_NOT_QUIET, NULL, 0);
}

static void look(struct thread *thread, struct isolate *isolate)
{
	uint64_t frames[MAX_FRAMES];

	post(thread, OUTCOME_LOOKED, frames, v8_compiled_frames(isolate, frames, MAX_FRAMES));
}

static void take_step(struct thread *thread, struct isolate *isolate, enum step step)
{
	if (step == STEP_TRIAL || step == STEP_SNAPSHOT) {
		take_snapshot(thread, isolate, step == STEP_TRIAL);
	} else if (step == STEP_LIST_IN_PLACE) {
		events_hook(isolate, V8_LIST_EXISTING);
		post(thread, OUTCOME_LISTED_IN_PLACE, NULL, 0);
	} else if (step == STEP_LOOK) {
		look(thread, isolate);
	} else {
		post(thread, v8_deoptimise(isolate) ? OUTCOME_DEOPTIMISED : OUTCOME_LEFT_UNNAMED,
		     NULL, 0);
	}
}

void visit(struct thread *thread, struct isolate *isolate)
{
	unsigned int step;

	visitors++;
	step = thread->step;
	if (session.logging && step_takes_visit(step) &&
	    advance(&thread->step, step, STEP_VISITING)) {
		take_step(thread, isolate, step);
		session_ring();
	}
	visitors--;
}

bool visits_remain(void)
{
	return visitors != 0;
}
