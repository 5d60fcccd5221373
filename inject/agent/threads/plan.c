#include "inject/agent/threads/plan.h"

#include "inject/agent/logs/logs.h"
#include "inject/agent/session.h"
#include "inject/agent/sys/proc_self.h"

#define SETBACK_DELAY (2 * NS_PER_MS)
/* A failed child has cost the target a pause, so it counts for more than one that was put off. */
#define HINDERED_WEIGHT 8
#define CRASHED_WEIGHT 20
#define MAX_SETBACKS 40
#define SLOW_VISIT (40 * NS_PER_MS)

/* A heap of this size is listed in a few milliseconds. */
#define SMALL_HEAP (16 * MIB)
/* Busy Workers may fork until this much memory has been forked for them: a pause of about 30 ms. */
#define WORKER_FORK_BUDGET (512 * MIB)

#define LOOK_INTERVAL (8 * NS_PER_MS)
#define LOOKS 12
#define IDLE_LOOK_WEIGHT 3
#define MAX_RELISTINGS 2

/* Samples that find compiled code count in full: they cover about six seconds of work. */
#define WATCH_INTERVAL (40 * NS_PER_MS)
#define WATCH_SAMPLES 128
#define WATCH_WEIGHT 4
/* Code that has under about 2% of those samples is not worth a new warm-up. */
#define WATCH_SIGHTINGS 3

static bool needs_trial;
static uint64_t forked_for_workers;

void plan_init(void)
{
	needs_trial = v8_is_untested();
	forked_for_workers = 0;
}

static void go_to(struct thread *thread, enum step step, uint64_t delay)
{
	thread->progress.since = monotonic_ns();
	thread->progress.due = thread->progress.since + delay;
	thread->step = step;
}

static void finish(struct thread *thread, uint32_t *counter)
{
	*counter += thread->progress.original;
	thread->step = STEP_DONE;
}

static void start_watching(struct thread *thread)
{
	thread->progress.watched = true;
	thread->progress.looks = 0;
	go_to(thread, thread->progress.original ? STEP_WATCH : STEP_DONE, WATCH_INTERVAL);
}

/* V8 then compiles the code again, and reports it. */
static void resort_to_deoptimising(struct thread *thread)
{
	if (session.orders.flags & ORDER_MAY_DEOPT)
		go_to(thread, STEP_DEOPTIMISE, 0);
	else
		finish(thread, &session.report.left_unnamed);
}

static bool has_room_in_place(const struct thread *thread, const struct room *room)
{
	return thread_may_hook(thread) && !thread->progress.killed_child &&
	       !(session.orders.flags & ORDER_LOW_MEMORY) &&
	       room_to_grow(room) > 2 * thread_listing_cost(thread);
}

/*
 * A fork stalls every thread, for a time that goes by the size of the whole process. A listing in
 * place stalls one, by the size of its own heap. So Workers list in place, unless they hold much of
 * the process. A few busy ones fork too, since only a child can name regular expressions.
 */
static bool is_worth_a_fork(const struct thread *thread, const struct room *room)
{
	if (thread->tid == sys_getpid() && !thread->progress.guest)
		return true;
	if (thread->heap.used > MAX(SMALL_HEAP, room->resident / 4))
		return true;
	if (!thread->was_busy || room->resident > WORKER_FORK_BUDGET - forked_for_workers)
		return false;
	forked_for_workers += thread->setbacks ? 0 : room->resident;
	return true;
}

static void plan_listing(struct thread *thread, uint64_t delay)
{
	const struct room room = self_room();
	struct progress *progress = &thread->progress;
	bool may_fork = (session.orders.flags & ORDER_MAY_FORK) && thread->setbacks < MAX_SETBACKS;
	bool may_list_in_place = has_room_in_place(thread, &room);

	if (needs_trial) {
		if (may_fork)
			go_to(thread, STEP_TRIAL, delay);
		else
			session_fail(thread->setbacks ? FAULT_LAYOUT : FAULT_UNTRIED);
		return;
	}
	/* The headroom for a fork is known only while the injector waits. */
	may_fork &= progress->original && !session.attached;
	progress->chose_in_place = may_fork && may_list_in_place && !is_worth_a_fork(thread, &room);
	if (may_fork && !progress->chose_in_place)
		go_to(thread, STEP_SNAPSHOT, delay);
	else if (progress->relistings && !(may_fork && thread->heap.used <= SMALL_HEAP))
		resort_to_deoptimising(thread);
	else
		go_to(thread, may_list_in_place ? STEP_LIST_IN_PLACE : STEP_HOOK, delay);
}

void plan_first_step(struct thread *thread)
{
	if (needs_trial)
		plan_listing(thread, 0);
	else
		go_to(thread, STEP_MEASURE, 0);
}

/* A thread that is mostly in native calls is slow to visit, so each visit has to count for more. */
static uint32_t slowness(const struct thread *thread)
{
	return (uint32_t)MIN((monotonic_ns() - thread->progress.since) / SLOW_VISIT, PATIENCE - 1);
}

static void set_back(struct thread *thread, uint32_t weight)
{
	thread->setbacks += weight;
	if (thread->heap.limit || needs_trial)
		plan_listing(thread, MIN(weight, HINDERED_WEIGHT) * SETBACK_DELAY);
	else /* Another thread's trial has succeeded meanwhile. */
		plan_first_step(thread);
}

static bool has_unlisted(const uint64_t *frames, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if ((!i || frames[i] != frames[i - 1]) && !logs_cover(frames[i]))
			return true;
	return false;
}

/*
 * A listing in place lacks the optimised code that no function object points to (see lister.c). A
 * frame keeps its closure alive, so one that was there during the listing, and is unlisted, belongs
 * to a loop. No second listing would find it.
 */
static void judge_listing(struct thread *thread, const uint64_t *frames, size_t count)
{
	thread->progress.looks = 0;
	if (!thread_may_hook(thread))
		finish(thread, &session.report.unhooked);
	else if (has_unlisted(frames, count))
		resort_to_deoptimising(thread);
	else
		go_to(thread, STEP_LOOK, 0);
}

/* A closure that runs now is likely to be in a new listing, which costs far less than a warm-up. */
static void list_again(struct thread *thread)
{
	struct progress *progress = &thread->progress;

	if (!progress->original || session.attached || ++progress->relistings > MAX_RELISTINGS)
		resort_to_deoptimising(thread);
	else
		plan_listing(thread, 0);
}

static void judge_look(struct thread *thread, const uint64_t *frames, size_t count)
{
	thread->progress.looks += (count ? 1 : IDLE_LOOK_WEIGHT) + slowness(thread);
	if (has_unlisted(frames, count))
		list_again(thread);
	else if (thread->progress.looks < LOOKS)
		go_to(thread, STEP_LOOK, LOOK_INTERVAL);
	else
		start_watching(thread);
}

/* Code that was at rest during the attach shows only once the thread has work for it again. */
static void judge_sample(struct thread *thread, const uint64_t *frames, size_t count)
{
	struct progress *progress = &thread->progress;

	progress->looks += count ? WATCH_WEIGHT : 1;
	if ((session.orders.flags & ORDER_MAY_DEOPT) && !progress->deoptimised &&
	    has_unlisted(frames, count) && ++progress->sightings >= WATCH_SIGHTINGS)
		go_to(thread, STEP_DEOPTIMISE, 0);
	else if (progress->looks < WATCH_SAMPLES * WATCH_WEIGHT)
		go_to(thread, STEP_WATCH, 0); /* The sample has waited a tick in the queue. */
	else
		thread->step = STEP_DONE;
}

static void note_deoptimisation(struct thread *thread, uint64_t time)
{
	logs_add_deoptimisation(time);
	if (thread->progress.original && !session.attached)
		session.report.deoptimised++;
	else
		session.report.deoptimised_later++;
	thread->progress.deoptimised = true;
	/* The watch also finds the thread's other isolates. */
	start_watching(thread);
}

static void note_no_listing(struct thread *thread)
{
	struct report *report = &session.report;

	report->unhooked += !thread_may_hook(thread);
	if (thread->progress.killed_child)
		report->unlisted_after_crash++;
	else
		report->unlisted++;
	thread->step = STEP_DONE;
}

void plan_next_step(struct thread *thread, enum outcome outcome, uint64_t time,
		    const uint64_t *frames, size_t count)
{
	struct progress *progress = &thread->progress;

	switch (outcome) {
	case OUTCOME_MEASURED:
	case OUTCOME_PUT_OFF:
		set_back(thread, 0);
		break;
	case OUTCOME_NOT_QUIET:
		set_back(thread, 1 + slowness(thread));
		break;
	case OUTCOME_CHILD_HINDERED:
		set_back(thread, HINDERED_WEIGHT);
		break;
	case OUTCOME_CHILD_CRASHED:
	case OUTCOME_CHILD_KILLED:
		progress->killed_child = true;
		set_back(thread, outcome == OUTCOME_CHILD_KILLED ? MAX_SETBACKS : CRASHED_WEIGHT);
		break;
	case OUTCOME_TRIED:
		needs_trial = false;
		thread->setbacks = 0;
		plan_first_step(thread);
		break;
	case OUTCOME_LISTED_IN_PLACE:
		session.report.listed_in_place += progress->original && !progress->chose_in_place;
		/* fall through */
	case OUTCOME_LISTED:
		judge_listing(thread, frames, count);
		break;
	case OUTCOME_HOOKED:
		note_no_listing(thread);
		break;
	case OUTCOME_LOOKED:
		judge_look(thread, frames, count);
		break;
	case OUTCOME_SAMPLED:
		judge_sample(thread, frames, count);
		break;
	case OUTCOME_DEOPTIMISED:
		note_deoptimisation(thread, time);
		break;
	case OUTCOME_LEFT_UNNAMED:
		finish(thread, &session.report.left_unnamed);
		break;
	}
}
