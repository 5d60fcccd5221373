#include "inject/agent/listing/snapshot.h"

#include "inject/agent/listing/child.h"
#include "inject/agent/listing/dontfork.h"
#include "inject/agent/logs/logs.h"
#include "inject/agent/session.h"
#include "inject/agent/v8/reader.h"
#include "lib/base/hash.h"

#include <sys/wait.h>

#define SURVEY_LIFE (500 * NS_PER_MS)
#define LISTING_QUEUE_SIZE (20 * MIB)
#define CHILD_LIFE (120 * NS_PER_SECOND)

enum state {
	SNAPSHOT_NONE,
	SNAPSHOT_READY,
	SNAPSHOT_RESERVED,
	SNAPSHOT_FORKED
};

static struct {
	atomic_uint state;
	struct marked_memory heap;
	uint64_t surveyed;
	struct queue *listing; /* NULL if it could not be prepared; the fork then fails */
	pid_t child;
	int status; /* as wait() gives it */
	bool trial;
	bool lifted;
	struct address_range main_code; /* the main isolate's code range, which is never freed */
	/*
	 * Listing allocates, so the child may collect garbage and move code that stays put in the
	 * parent. This has the parent's address by the child's.
	 */
	struct u64map origins;
} snapshot;

static void unmap_listing(void)
{
	queue_destroy(snapshot.listing);
	snapshot.listing = NULL;
}

bool snapshot_prepare(void)
{
	if (monotonic_ns() - snapshot.surveyed > SURVEY_LIFE)
		advance(&snapshot.state, SNAPSHOT_READY, SNAPSHOT_NONE);
	if (snapshot.state != SNAPSHOT_NONE)
		return snapshot.state == SNAPSHOT_READY;

	unmap_listing();
	snapshot.listing = queue_create(LISTING_QUEUE_SIZE, true);
	if (!marked_memory_survey(&snapshot.heap))
		unmap_listing();
	snapshot.surveyed = monotonic_ns();
	snapshot.state = SNAPSHOT_READY;
	return true;
}

bool snapshot_is_running(void)
{
	return snapshot.state >= SNAPSHOT_RESERVED;
}

bool snapshot_reserve(void)
{
	return advance(&snapshot.state, SNAPSHOT_READY, SNAPSHOT_RESERVED);
}

void snapshot_release(void)
{
	snapshot.state = SNAPSHOT_READY;
}

/* Not fork(): no atfork handler of the application's runs, and it gets no SIGCHLD. */
static pid_t fork_child(struct isolate *isolate, bool trial)
{
	uint64_t mask = sys_set_signal_mask(UINT64_MAX);
	const struct child_job job = { .queue = snapshot.listing,
				       .isolate = isolate,
				       .memory = &snapshot.heap,
				       .parent = sys_getpid(),
				       .parent_thread = sys_gettid(),
				       .trial = trial };
	pid_t child;

	marked_memory_lift(&snapshot.heap);
	snapshot.lifted = true;
	child = (pid_t)syscall(SYS_clone, 0, 0, 0, 0, 0);
	if (child == 0)
		child_run(&job);
	sys_set_signal_mask(mask);
	return child;
}

static void note_main_code(struct isolate *isolate)
{
	size_t size;

	v8_get_code_range(isolate, &snapshot.main_code.start, &size);
	snapshot.main_code.end = snapshot.main_code.start + size;
}

void snapshot_take(struct thread *thread, struct isolate *isolate, bool trial)
{
	uint64_t frames[MAX_FRAMES];
	const size_t count = trial ? 0 : v8_compiled_frames(isolate, frames, MAX_FRAMES);
	const struct record record = { .kind = RECORD_SNAPSHOT,
				       .payload_size = (uint32_t)(count * sizeof(*frames)),
				       .time = monotonic_ns(),
				       .thread = thread };

	if (thread->tid == sys_getpid() && !thread->progress.elusive)
		note_main_code(isolate);
	snapshot.trial = trial;
	snapshot.status = W_EXITCODE(CHILD_HINDERED, 0);
	snapshot.child = snapshot.listing ? fork_child(isolate, trial) : -1;
	snapshot.state = SNAPSHOT_FORKED;
	session_post(&record, frames);
}

static uint64_t origin_of(uint64_t address)
{
	const uint64_t *origin = u64map_find(&snapshot.origins, address);

	return origin ? *origin : address;
}

static void log_listing(uint64_t time, bool is_repeat)
{
	struct queue *queue = snapshot.listing;

	for (const struct record *next; !session.fault && (next = queue_peek(queue));
	     queue_pop(queue)) {
		struct record record = *next;

		if (record.kind == RECORD_DESCRIBED) {
			reader_merge(record_payload(next));
			continue;
		}
		record.address = origin_of(next->address);
		record.time = time;
		if (record.kind != RECORD_MOVE) {
			if (!is_repeat || !logs_have(record.address, record.size))
				logs_add(&record, record_payload(next));
			else /* It may describe a script that later code refers to. */
				logs_add_description(&record, record_payload(next));
			continue;
		}
		u64map_remove(&snapshot.origins, next->address);
		if (!u64map_set(&snapshot.origins, record.new_address, record.address))
			session_fail(FAULT_MEMORY);
	}
}

/* Says whether the child is gone. The application could have reaped it only with __WALL. */
static bool reap(int options)
{
	if (snapshot.child > 0 &&
	    syscall(SYS_wait4, snapshot.child, &snapshot.status, __WCLONE | options, NULL) == 0)
		return false;
	snapshot.child = 0;
	return true;
}

/* This takes a system call for each page of the heap, so it is not part of the pause. */
static void restore_marks(void)
{
	if (snapshot.lifted)
		marked_memory_restore(&snapshot.heap, snapshot.main_code);
	snapshot.lifted = false;
}

static void end_child(void)
{
	restore_marks();
	if (!reap(WNOHANG)) {
		syscall(SYS_kill, snapshot.child, SIGKILL);
		reap(0);
	}
	u64map_deinit(&snapshot.origins);
	snapshot.state = SNAPSHOT_NONE;
}

static enum outcome outcome_of(int status)
{
	if (!WIFEXITED(status))
		return OUTCOME_CHILD_KILLED;
	if (WEXITSTATUS(status) == CHILD_COMPLETE)
		return snapshot.trial ? OUTCOME_TRIED : OUTCOME_LISTED;
	return WEXITSTATUS(status) == CHILD_HINDERED ? OUTCOME_CHILD_HINDERED
						     : OUTCOME_CHILD_CRASHED;
}

bool snapshot_collect(const struct record *record, enum outcome *outcome)
{
	bool over = reap(WNOHANG) || monotonic_ns() - record->time > CHILD_LIFE;

	restore_marks();
	if (snapshot.listing)
		log_listing(record->time, record->thread->progress.relistings != 0);
	if (!over)
		return false;
	end_child();
	*outcome = outcome_of(snapshot.status);
	return true;
}

void snapshot_deinit(void)
{
	if (snapshot.state == SNAPSHOT_FORKED && !session.logging)
		end_child();
	advance(&snapshot.state, SNAPSHOT_READY, SNAPSHOT_NONE);
	if (snapshot.state != SNAPSHOT_NONE)
		return;
	unmap_listing();
	marked_memory_deinit(&snapshot.heap);
}
