#include "inject/agent/threads/visit.h"

#include "inject/agent/listing/snapshot.h"
#include "inject/agent/session.h"
#include "inject/agent/threads/table.h"
#include "inject/agent/v8/events.h"
#include "inject/cpu.h"

#define QUIET_TIME (2 * NS_PER_MS)
#define QUIET_POLL (NS_PER_MS / 5)
/* How far up a sample looks for compiled code. */
#define SAMPLE_DEPTH 8

static atomic_uint listers;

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

	while (table_helpers_are_busy()) {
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
	if (!trial && thread_may_hook(thread))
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
	switch (step) {
	case STEP_MEASURE:
		thread->heap = v8_measure_heap(isolate, reader_is_allowed());
		post(thread, OUTCOME_MEASURED, NULL, 0);
		break;
	case STEP_TRIAL:
	case STEP_SNAPSHOT:
		take_snapshot(thread, isolate, step == STEP_TRIAL);
		break;
	case STEP_LIST_IN_PLACE:
		listers++;
		events_hook(isolate, V8_LIST_EXISTING);
		listers--;
		post(thread, OUTCOME_LISTED_IN_PLACE, NULL, 0);
		break;
	case STEP_HOOK:
		if (thread_may_hook(thread))
			events_hook(isolate, V8_NEW_CODE_ONLY);
		post(thread, OUTCOME_HOOKED, NULL, 0);
		break;
	case STEP_LOOK:
		look(thread, isolate);
		break;
	default:
		post(thread, v8_deoptimise(isolate) ? OUTCOME_DEOPTIMISED : OUTCOME_LEFT_UNNAMED,
		     NULL, 0);
	}
}

void visit(struct thread *thread, struct isolate *isolate, bool busy)
{
	unsigned int step = thread->step;

	if (!session_enter())
		return;
	if (step_takes_visit(step) && advance(&thread->step, step, STEP_VISITING)) {
		thread->was_busy |= busy;
		take_step(thread, isolate, step);
		session_ring();
	}
	session_leave();
}

/* Follows frame pointers, which native code may not keep. Returns 0 if it finds nothing. */
static uint64_t innermost_compiled_code(struct isolate *isolate, const ucontext_t *context)
{
	struct {
		uint64_t fp, pc;
	} frame = { context_fp(context), context_pc(context) };

	for (int depth = 0; !v8_is_compiled_code(isolate, frame.pc); depth++)
		if (depth == SAMPLE_DEPTH || frame.fp < context_sp(context) ||
		    !reader_is_allowed() ||
		    !sys_read_memory(sys_getpid(), frame.fp, &frame, sizeof(frame)))
			return 0;
	return frame.pc;
}

void visit_sample(struct thread *thread, struct isolate *isolate, const ucontext_t *context)
{
	const uint64_t address = innermost_compiled_code(isolate, context);

	if (!session_enter())
		return;
	if (advance(&thread->step, STEP_WATCH, STEP_VISITING))
		post(thread, OUTCOME_SAMPLED, &address, address != 0);
	session_leave();
}

bool visit_is_listing(void)
{
	return listers != 0;
}
