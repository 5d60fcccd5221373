#include "inject/agent/listing/snapshot.h"

#include "inject/agent/listing/child.h"
#include "inject/agent/listing/dontfork.h"
#include "inject/agent/logs/logs.h"
#include "inject/agent/session.h"
#include "lib/base/hash.h"

#include <sys/mman.h>
#include <sys/wait.h>

#define SURVEY_LIFE (500 * NS_PER_MS)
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
	struct listing *listing; /* NULL if it could not be prepared; the fork then fails */
	pid_t child;
	bool trial;
	bool lifted;
	/*
	 * Listing allocates, so the child may collect garbage and move code that stays put in the
	 * parent. This has the parent's address by the child's.
	 */
	struct u64map origins;
} snapshot;

static void unmap_listing(void)
{
	if (snapshot.listing)
		syscall(SYS_munmap, snapshot.listing, sizeof(*snapshot.listing));
	snapshot.listing = NULL;
}

bool snapshot_prepare(void)
{
	void *shared;

	if (monotonic_ns() - snapshot.surveyed > SURVEY_LIFE)
		advance(&snapshot.state, SNAPSHOT_READY, SNAPSHOT_NONE);
	if (snapshot.state != SNAPSHOT_NONE)
		return snapshot.state == SNAPSHOT_READY;

	unmap_listing();
	shared = mmap(NULL, sizeof(*snapshot.listing), PROT_READ | PROT_WRITE,
		      MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	snapshot.listing = shared == MAP_FAILED ? NULL : shared;
	if (!marked_memory_survey(&snapshot.heap))
		unmap_listing();
	snapshot.surveyed = monotonic_ns();
	snapshot.state = SNAPSHOT_READY;
	return true;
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
	pid_t parent = sys_getpid(), child;

	marked_memory_lift(&snapshot.heap);
	snapshot.lifted = true;
	child = (pid_t)syscall(SYS_clone, 0, 0, 0, 0, 0);
	if (child == 0)
		child_run(snapshot.listing, isolate, parent, trial);
	sys_set_signal_mask(mask);
	return child;
}

void snapshot_take(struct thread *thread, struct isolate *isolate, bool trial)
{
	uint64_t frames[MAX_FRAMES];
	const size_t count = trial ? 0 : v8_compiled_frames(isolate, frames, MAX_FRAMES);
	const struct record record = { .kind = RECORD_SNAPSHOT,
				       .payload_size = (uint32_t)(count * sizeof(*frames)),
				       .time = monotonic_ns(),
				       .thread = thread };

	snapshot.trial = trial;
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
	struct queue *queue = &snapshot.listing->queue;

	for (const struct record *next; !session.fault && (next = queue_peek(queue));
	     queue_pop(queue)) {
		struct record record = *next;

		record.address = origin_of(next->address);
		record.time = time;
		if (record.kind != RECORD_MOVE) {
			if (!is_repeat || !logs_have(record.address, record.size))
				logs_add(&record, record_payload(next));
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
	    syscall(SYS_wait4, snapshot.child, NULL, __WCLONE | options, NULL) == 0)
		return false;
	snapshot.child = 0;
	return true;
}

/* A call for each page of the heap, so it is not made part of the pause. */
static void restore_marks(void)
{
	if (snapshot.lifted)
		marked_memory_restore(&snapshot.heap);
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

bool snapshot_collect(const struct record *record, enum outcome *outcome)
{
	bool over = reap(WNOHANG) || monotonic_ns() - record->time > CHILD_LIFE;
	bool complete = snapshot.listing && snapshot.listing->complete;

	restore_marks();
	if (snapshot.listing)
		log_listing(record->time, record->thread->relistings != 0);
	if (!over && !complete)
		return false;
	end_child();
	if (!complete)
		*outcome = OUTCOME_CHILD_FAILED;
	else
		*outcome = snapshot.trial ? OUTCOME_TRIED : OUTCOME_LISTED;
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
