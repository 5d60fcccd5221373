#include "inject/agent/threads/steps.h"

#include "inject/agent/listing/snapshot.h"
#include "inject/agent/logs/logs.h"
#include "inject/agent/session.h"
#include "inject/agent/sys/descriptor.h"
#include "inject/agent/sys/proc_self.h"
#include "inject/agent/threads/probe.h"
#include "lib/base/vec.h"

#define MAX_THREADS 4096
#define SCAN_INTERVAL (20 * NS_PER_MS)
#define SCAN_INTERVAL_PER_THREAD (NS_PER_MS / 2)
/* A thread that has shown no isolate for this long is not going to be a Worker. */
#define DISCOVERY_TIME (20 * NS_PER_SECOND)
/* A thread that loads us by itself needs no probe; this is its time to do so. */
#define PRELOAD_GRACE (200 * NS_PER_MS)
/* A thread that cannot be asked may be a Worker in a short call, so an attach waits this long. */
#define SPARED_PATIENCE (250 * NS_PER_MS)
/* Threads that are slow to answer must not keep new code from the logs. */
#define WORK_SLICE (10 * NS_PER_MS)
#define MIN_RETRY (2 * NS_PER_MS)
#define MAX_RETRY (100 * NS_PER_MS)
#define LOOK_INTERVAL (8 * NS_PER_MS)
#define SLOW_VISIT (40 * NS_PER_MS)
#define LOOKS 12
#define LOOK_PATIENCE (200 * NS_PER_MS)
/* The first finds a stuck loop, and a crowded machine may be slow to run that thread. */
#define FIRST_LOOK_PATIENCE NS_PER_SECOND
#define IDLE_LOOK_WEIGHT 3
#define MAX_RELISTINGS 2
/* Five seconds of work. Code that has under 4% of it is not worth a new warm-up. */
#define WATCH_INTERVAL (40 * NS_PER_MS)
#define WATCH_LOOKS 128
#define WATCH_SIGHTINGS 5
/* A failed child has cost the target a pause, so it counts for more than one that was put off. */
#define FAILED_CHILD_WEIGHT 8
#define MAX_SETBACKS 40

/* A free slot is done, and so needs no test of its own in most loops. */
static struct thread slots[MAX_THREADS];

static struct {
	struct thread *items;
	atomic_size_t count; /* of slots that were ever used */
	struct descriptor folder;
	bool attaching;
	bool scanned;
	bool needs_trial;
	bool attached; /* an injector may have returned */
	pid_t agent;
	uint64_t scan_due;
} table = { .items = slots };

void threads_init(bool attaching)
{
	table.attaching = attaching;
	table.scanned = false;
	table.attached = false;
	table.needs_trial = v8_is_untested();
	table.agent = sys_gettid();
	table.scan_due = 0;
	if (!descriptor_adopt(&table.folder, sys_open("/proc/self/task", O_RDONLY | O_DIRECTORY)))
		session_fail_errno(FAULT_OPEN);
}

static void forget(struct thread *thread)
{
	thread->task = 0;
	thread->tid = 0;
	thread->step = STEP_DONE;
}

void threads_deinit(void)
{
	vec_for_each(thread, &table)
		forget(thread);
	table.count = 0;
	descriptor_close(&table.folder);
}

static void go_to(struct thread *thread, enum step step, uint64_t delay)
{
	thread->since = monotonic_ns();
	thread->due = thread->since + delay;
	thread->step = step;
}

static void add(struct thread *thread, pid_t task)
{
	struct task_status status;
	bool attaching = table.attaching || table.needs_trial;

	if (!self_task_status(task, &status)) {
		/* Later it is tried again, but an attach must not pass for complete without it. */
		if (!table.scanned && errno != ENOENT && errno != ESRCH)
			session_fail_errno(FAULT_OPEN);
		return;
	}
	thread->tid = status.tid;
	thread->interrupt_requested = false;
	thread->setbacks = 0;
	thread->original = table.attaching && !table.scanned;
	thread->answered = false;
	thread->spared = false;
	thread->watched = false;
	thread->javascript = false;
	thread->present = true;
	thread->relistings = 0;
	thread->looks = 0;
	thread->sightings = 0;
	go_to(thread, status.tid == table.agent ? STEP_DONE : STEP_DISCOVER,
	      attaching ? 0 : PRELOAD_GRACE);
	thread->task = task;
	if (thread == table.items + table.count)
		table.count++;
}

/* The folder keeps its order, so the search starts after the last find. */
static void note_task(pid_t task, size_t *hint)
{
	struct thread *vacant = table.count < MAX_THREADS ? &table.items[table.count] : NULL;

	for (size_t i = 0; i < table.count; i++) {
		size_t index = (*hint + i) % table.count;
		struct thread *thread = &table.items[index];

		if (thread->task == task) {
			thread->present = true;
			*hint = index + 1;
			return;
		}
		if (!thread->task)
			vacant = thread;
	}
	if (vacant)
		add(vacant, task);
}

static void read_folder(void)
{
	alignas(struct dirent) char entries[4 * KIB];
	size_t hint = 0;
	uint64_t task;
	long size;

	syscall(SYS_lseek, table.folder.fd, 0, SEEK_SET);
	while ((size = syscall(SYS_getdents64, table.folder.fd, entries, sizeof(entries))) > 0) {
		const struct dirent *entry;

		for (long at = 0; at < size; at += entry->d_reclen) {
			entry = (const struct dirent *)&entries[at];
			if (span_to_u64(span_of(entry->d_name), &task))
				note_task((pid_t)task, &hint);
		}
	}
}

/* The folder can skip a live thread when another exits under the reader. */
static bool has_exited(const struct thread *thread)
{
	return thread->task && !thread->present &&
	       syscall(SYS_tgkill, sys_getpid(), thread->tid, 0) != 0;
}

static void scan(uint64_t now)
{
	if (!descriptor_check(&table.folder)) {
		session_fail(FAULT_CLOSED);
		return;
	}
	vec_for_each(thread, &table)
		thread->present = false;
	read_folder();
	/* The queue may still point at a thread that is being visited. */
	vec_for_each(thread, &table)
		if (thread->step != STEP_VISITING && has_exited(thread))
			forget(thread);
	table.scanned = true;
	table.scan_due = now + MAX(SCAN_INTERVAL, table.count * SCAN_INTERVAL_PER_THREAD);
}

static bool is_main(const struct thread *thread)
{
	return thread->tid == sys_getpid();
}

static void finish(struct thread *thread, uint32_t *counter)
{
	*counter += thread->original;
	thread->step = STEP_DONE;
}

/* What is compiled again is reported. */
static void resort_to_deoptimising(struct thread *thread)
{
	if (session.orders.flags & ORDER_MAY_DEOPT)
		go_to(thread, STEP_DEOPTIMISE, 0);
	else
		finish(thread, &session.report.left_unnamed);
}

static void plan_listing(struct thread *thread, uint64_t delay)
{
	bool may_fork = (session.orders.flags & ORDER_MAY_FORK) && thread->setbacks < MAX_SETBACKS;

	if (table.needs_trial && !may_fork)
		session_fail(thread->setbacks ? FAULT_LAYOUT : FAULT_UNTRIED);
	else if (table.needs_trial)
		go_to(thread, STEP_TRIAL, delay);
	else if (may_fork && thread->original)
		go_to(thread, STEP_SNAPSHOT, delay);
	else if (thread->relistings)
		resort_to_deoptimising(thread);
	else /* A new Worker's heap is so small that a fork would cost more. */
		go_to(thread, STEP_LIST_IN_PLACE, delay);
}

/* The longer a step has taken, the less often it is tried. */
static void retry_later(struct thread *thread, uint64_t divisor, uint64_t longest)
{
	uint64_t now = monotonic_ns();

	thread->due = now + MIN(MAX((now - thread->since) / divisor, MIN_RETRY), longest);
}

static void discover(struct thread *thread)
{
	enum probe_result result = probe(thread);

	thread->answered |= result != PROBE_SPARED && result != PROBE_SILENT;
	thread->spared |=
		result == PROBE_SPARED && monotonic_ns() - thread->since > SPARED_PATIENCE;
	thread->spared &= !thread->answered;
	thread->javascript = result == PROBE_JAVASCRIPT || is_main(thread);
	if (result == PROBE_JAVASCRIPT)
		plan_listing(thread, 0);
	else if (is_main(thread))
		retry_later(thread, 4, MAX_RETRY);
	else if (result != PROBE_FOREIGN)
		retry_later(thread, 4, NS_PER_SECOND);
	else if (monotonic_ns() - thread->since < DISCOVERY_TIME)
		retry_later(thread, 1, DISCOVERY_TIME);
	else
		thread->step = STEP_DONE;
}

static bool step_forks(enum step step)
{
	return step == STEP_TRIAL || step == STEP_SNAPSHOT;
}

static bool is_time_to_visit(const struct thread *thread, enum step step)
{
	if (step == STEP_LOOK && thread->watched)
		return self_task_is_running(thread->task);
	return !step_forks(step) || snapshot_prepare();
}

static void pursue(struct thread *thread, enum step step)
{
	if (step == STEP_DISCOVER) {
		discover(thread);
		return;
	}
	if (is_time_to_visit(thread, step))
		probe(thread);
	retry_later(thread, 4, MAX_RETRY);
}

uint64_t threads_work(void)
{
	uint64_t start = monotonic_ns(), next;
	bool forking = false;

	if (start >= table.scan_due)
		scan(start);
	next = table.scan_due;
	vec_for_each(thread, &table) {
		enum step step = thread->step;

		forking |= step_forks(step) || step == STEP_VISITING;
		if (step >= STEP_VISITING || session.fault)
			continue;
		if (start >= thread->due && monotonic_ns() - start < WORK_SLICE)
			pursue(thread, step);
		next = MIN(next, thread->due);
	}
	if (!forking)
		snapshot_deinit();
	return next;
}

/* A thread that is mostly in native calls is slow to visit, so each visit has to count for more. */
static uint32_t slowness(const struct thread *thread)
{
	return (uint32_t)MIN((monotonic_ns() - thread->since) / SLOW_VISIT, PATIENCE - 1);
}

static void set_back(struct thread *thread, uint32_t weight)
{
	thread->setbacks += weight;
	plan_listing(thread, weight * MIN_RETRY);
}

static void note_deoptimisation(struct thread *thread, uint64_t time)
{
	logs_add_deoptimisation(time);
	if (thread->original && !table.attached)
		session.report.deoptimised++;
	else
		session.report.deoptimised_later++;
	thread->step = STEP_DONE;
}

/* Code that was at rest during the attach shows only once the thread has work for it again. */
static void judge_later_look(struct thread *thread, const uint64_t *frames, size_t count)
{
	thread->sightings += count && !logs_cover(frames[0]);
	if (!(session.orders.flags & ORDER_MAY_DEOPT) || ++thread->looks > WATCH_LOOKS)
		thread->step = STEP_DONE;
	else if (thread->sightings >= WATCH_SIGHTINGS)
		go_to(thread, STEP_DEOPTIMISE, 0);
	else
		go_to(thread, STEP_LOOK, WATCH_INTERVAL);
}

static bool has_unlisted(const uint64_t *frames, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if ((!i || frames[i] != frames[i - 1]) && !logs_cover(frames[i]))
			return true;
	return false;
}

/*
 * V8 lists only the optimised code that some function object points to. That leaves out code that a
 * loop was switched to while it ran, and that of closures of which none exists just now. A frame
 * keeps its closure alive, so one that was there at the fork, and is still unlisted, is a loop's.
 */
static void judge_listing(struct thread *thread, const uint64_t *frames, size_t count)
{
	thread->looks = 0;
	if (has_unlisted(frames, count))
		resort_to_deoptimising(thread);
	else
		go_to(thread, STEP_LOOK, 0);
}

/*
 * A closure that runs now is likely to be in a new listing, which costs far less than a warm-up.
 * The headroom for a fork is known only while the injector waits.
 */
static void list_again(struct thread *thread)
{
	if (!thread->original || table.attached || ++thread->relistings > MAX_RELISTINGS)
		resort_to_deoptimising(thread);
	else
		plan_listing(thread, 0);
}

static void judge_look(struct thread *thread, const uint64_t *frames, size_t count)
{
	if (has_unlisted(frames, count)) {
		list_again(thread);
		return;
	}
	thread->looks += (count ? 1 : IDLE_LOOK_WEIGHT) + slowness(thread);
	if (thread->looks < LOOKS) {
		go_to(thread, STEP_LOOK, LOOK_INTERVAL);
	} else if (thread->original && (session.orders.flags & ORDER_MAY_DEOPT)) {
		thread->watched = true;
		thread->looks = 0;
		go_to(thread, STEP_LOOK, WATCH_INTERVAL);
	} else {
		thread->step = STEP_DONE;
	}
}

void threads_visited(const struct record *record, enum outcome outcome)
{
	struct thread *thread = record->thread;
	const uint64_t *frames = record_payload(record);
	const size_t count = record->payload_size / sizeof(*frames);

	switch (outcome) {
	case OUTCOME_PUT_OFF:
		set_back(thread, 0);
		break;
	case OUTCOME_NOT_QUIET:
		set_back(thread, 1 + slowness(thread));
		break;
	case OUTCOME_CHILD_FAILED:
		set_back(thread, FAILED_CHILD_WEIGHT);
		break;
	case OUTCOME_TRIED:
		table.needs_trial = false;
		thread->setbacks = 0;
		plan_listing(thread, 0);
		break;
	case OUTCOME_LISTED_IN_PLACE:
		session.report.listed_in_place += thread->original;
		/* fall through */
	case OUTCOME_LISTED:
		judge_listing(thread, frames, count);
		break;
	case OUTCOME_LOOKED:
		(thread->watched ? judge_later_look : judge_look)(thread, frames, count);
		break;
	case OUTCOME_DEOPTIMISED:
		note_deoptimisation(thread, record->time);
		break;
	case OUTCOME_LEFT_UNNAMED:
		finish(thread, &session.report.left_unnamed);
		break;
	}
}

void threads_served(pid_t tid)
{
	scan(monotonic_ns());
	vec_for_each(thread, &table)
		if (thread->tid == tid && advance(&thread->step, STEP_DISCOVER, STEP_DONE))
			thread->javascript = true;
}

/* One that is listed, but then stays out of JavaScript, is not worth waiting for just to look. */
static bool is_awaited(const struct thread *thread, uint64_t now)
{
	enum step step = thread->step;

	if (!thread->original || thread->watched || step == STEP_DONE)
		return false;
	if (step == STEP_LOOK)
		return now - thread->since < (thread->looks ? LOOK_PATIENCE : FIRST_LOOK_PATIENCE);
	return thread->javascript || !(thread->answered || thread->spared);
}

static void name_thread(const struct thread *thread, int32_t *ids, uint32_t *count)
{
	if (*count < MAX_NAMED_THREADS)
		ids[*count] = thread->tid;
	++*count;
}

void threads_report(void)
{
	struct report *report = &session.report;
	uint64_t now = monotonic_ns();

	report->unserved = report->unasked = 0;
	vec_for_each(thread, &table) {
		if (is_awaited(thread, now))
			name_thread(thread, report->unserved_ids, &report->unserved);
		else if (thread->original && thread->spared && thread->step == STEP_DISCOVER)
			name_thread(thread, report->unasked_ids, &report->unasked);
	}
	table.attached |= !report->unserved;
}

bool threads_helpers_are_busy(void)
{
	vec_for_each(thread, &table)
		if (thread->task && !thread->javascript && thread->tid != table.agent &&
		    self_task_is_running(thread->task))
			return true;
	return false;
}
