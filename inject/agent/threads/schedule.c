#include "inject/agent/threads/schedule.h"

#include "inject/agent/listing/snapshot.h"
#include "inject/agent/session.h"
#include "inject/agent/threads/plan.h"
#include "inject/agent/threads/probe.h"
#include "inject/agent/threads/table.h"
#include "inject/agent/threads/visit.h"

#define SCAN_INTERVAL (40 * NS_PER_MS)
#define SCAN_INTERVAL_PER_THREAD (NS_PER_MS / 2)
/* A thread that has shown no isolate for this long is not going to be a Worker. */
#define DISCOVERY_TIME (20 * NS_PER_SECOND)
/* A thread that loads us by itself needs no probe; this is its time to do so. */
#define PRELOAD_GRACE (200 * NS_PER_MS)
/* A thread that cannot be asked may be a Worker in a short call, so an attach waits this long. */
#define SPARED_PATIENCE (250 * NS_PER_MS)
#define ELUSIVE_PATIENCE NS_PER_SECOND
#define LOOK_PATIENCE (200 * NS_PER_MS)
/* The first look finds a stuck loop, and a crowded machine may be slow to run that thread. */
#define FIRST_LOOK_PATIENCE NS_PER_SECOND
/* Threads that are slow to answer must not keep new code from the logs. */
#define WORK_SLICE (10 * NS_PER_MS)
#define MIN_RETRY (2 * NS_PER_MS)
#define MAX_RETRY (100 * NS_PER_MS)

static uint64_t grace, scan_due;

void schedule_init(bool attaching)
{
	grace = attaching || v8_is_untested() ? 0 : PRELOAD_GRACE;
	scan_due = 0;
	table_init(attaching);
	plan_init();
}

static bool is_main(const struct thread *thread)
{
	return thread->tid == sys_getpid();
}

/* The longer a step has taken, the less often it is tried. */
static void retry_later(struct thread *thread, uint64_t divisor, uint64_t longest)
{
	uint64_t now = monotonic_ns();

	thread->progress.due =
		now + MIN(MAX((now - thread->progress.since) / divisor, MIN_RETRY), longest);
}

static void discover(struct thread *thread)
{
	struct progress *progress = &thread->progress;
	struct isolate *isolate;
	enum probe_result result = probe(thread, &isolate);
	uint64_t age = monotonic_ns() - progress->since;

	progress->answered |= result != PROBE_SPARED && result != PROBE_SILENT;
	progress->spared |= result == PROBE_SPARED && age > SPARED_PATIENCE;
	progress->spared &= !progress->answered;
	thread->javascript = isolate || is_main(thread);
	thread->isolate = isolate;
	if (isolate)
		plan_first_step(thread);
	else if (is_main(thread))
		retry_later(thread, 4, MAX_RETRY);
	else if (result != PROBE_FOREIGN)
		retry_later(thread, 4, NS_PER_SECOND);
	else if (age >= DISCOVERY_TIME)
		thread->step = STEP_DONE;
	else if (progress->original) /* Only a Worker that was just starting can have been missed.
				      */
		progress->due = monotonic_ns() + MAX(3 * age, SCAN_INTERVAL);
	else
		retry_later(thread, 1, DISCOVERY_TIME);
}

static bool step_forks(enum step step)
{
	return step == STEP_TRIAL || step == STEP_SNAPSHOT;
}

/* Listings take turns, so that many Workers do not take all CPUs from the main thread. */
static bool is_time_to_visit(enum step step)
{
	if (step == STEP_LIST_IN_PLACE)
		return !visit_is_listing();
	return !step_forks(step) || snapshot_prepare();
}

static void pursue(struct thread *thread, enum step step)
{
	struct isolate *isolate = thread->isolate;
	struct thread *guest;

	/* A guest may have been disposed of, and nothing tells us so. */
	if (thread->progress.guest && monotonic_ns() - thread->progress.since > DISCOVERY_TIME) {
		advance(&thread->step, step, STEP_DONE);
		return;
	}
	if (is_time_to_visit(step) && probe(thread, &isolate) == PROBE_FOREIGN)
		thread->progress.elusive |= !is_main(thread);
	if (isolate && isolate != thread->isolate && !thread->progress.guest) {
		thread->progress.elusive = true;
		guest = table_add_guest(thread, isolate);
		if (guest)
			plan_first_step(guest);
	}
	retry_later(thread, 4, step == STEP_WATCH ? NS_PER_SECOND : MAX_RETRY);
}

static uint64_t due_time(const struct thread *thread)
{
	return MAX(thread->progress.due, thread->isolate ? 0 : thread->progress.since + grace);
}

uint64_t schedule_work(void)
{
	uint64_t start = monotonic_ns(), next = UINT64_MAX;
	bool forking = false;

	if (start >= scan_due) {
		table_scan();
		scan_due = start + MAX(SCAN_INTERVAL, threads.count * SCAN_INTERVAL_PER_THREAD);
	}
	vec_for_each(thread, &threads) {
		enum step step = thread->step;

		forking |= step_forks(step) || step == STEP_VISITING;
		if (step >= STEP_VISITING || session.fault)
			continue;
		if (start >= due_time(thread) && monotonic_ns() - start < WORK_SLICE) {
			if (step == STEP_DISCOVER)
				discover(thread);
			else
				pursue(thread, step);
		}
		if (step != STEP_WATCH)
			next = MIN(next, due_time(thread));
	}
	if (!forking)
		snapshot_deinit();
	return next;
}

void schedule_skip(pid_t tid)
{
	table_scan();
	vec_for_each(thread, &threads)
		if (thread->tid == tid && advance(&thread->step, STEP_DISCOVER, STEP_DONE))
			thread->javascript = true;
}

/* A thread that is listed, but then stays out of JavaScript, is not waited for just to look. */
static bool is_awaited(const struct thread *thread, uint64_t now)
{
	const struct progress *progress = &thread->progress;
	enum step step = thread->step;
	uint64_t waited = now - progress->since;

	if (!progress->original || progress->watched || step == STEP_DONE)
		return false;
	if (step == STEP_LOOK)
		return waited < (progress->looks ? LOOK_PATIENCE : FIRST_LOOK_PATIENCE);
	if (progress->elusive && step != STEP_VISITING && !snapshot_is_running())
		return waited < ELUSIVE_PATIENCE;
	return thread->javascript || !(progress->answered || progress->spared);
}

static void name_thread(const struct thread *thread, int32_t *ids, uint32_t *count)
{
	if (*count < MAX_NAMED_THREADS)
		ids[*count] = thread->tid;
	++*count;
}

void schedule_report(void)
{
	struct report *report = &session.report;
	uint64_t now = monotonic_ns();

	report->unserved = report->unasked = 0;
	vec_for_each(thread, &threads) {
		if (is_awaited(thread, now))
			name_thread(thread, report->unserved_ids, &report->unserved);
		else if (thread->progress.original && thread->progress.spared &&
			 thread->step == STEP_DISCOVER)
			name_thread(thread, report->unasked_ids, &report->unasked);
	}
	session.attached |= !report->unserved;
}
