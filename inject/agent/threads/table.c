#include "inject/agent/threads/table.h"

#include "inject/agent/session.h"
#include "inject/agent/sys/descriptor.h"
#include "inject/agent/sys/proc_self.h"

#include <dirent.h>

#define MAX_THREADS 4096

static struct thread slots[MAX_THREADS];
struct thread_table threads = { .items = slots };

static struct descriptor folder;
static bool before_attach; /* threads that are found now were there before it */

void table_init(bool attaching)
{
	before_attach = attaching;
	if (!descriptor_adopt(&folder, sys_open("/proc/self/task", O_RDONLY | O_DIRECTORY)))
		session_fail_errno(FAULT_OPEN);
}

static void forget(struct thread *thread)
{
	thread->step = STEP_DONE;
	thread->task = 0;
	thread->tid = 0;
	thread->isolate = NULL;
}

void table_deinit(void)
{
	vec_for_each(thread, &threads)
		forget(thread);
	threads.count = 0;
	descriptor_close(&folder);
}

static struct thread *add(pid_t task, pid_t tid)
{
	struct thread *thread = slots;

	while (thread < slots + MAX_THREADS && thread->task)
		thread++;
	if (thread == slots + MAX_THREADS)
		return NULL;
	thread->tid = tid;
	thread->interrupt_requested = false;
	thread->setbacks = 0;
	thread->javascript = false;
	thread->was_busy = false;
	thread->heap = (struct v8_heap_use){ 0 };
	thread->progress = (struct progress){ .original = before_attach,
					      .present = true,
					      .since = monotonic_ns() };
	thread->step = STEP_DISCOVER;
	thread->task = task;
	if (thread == slots + threads.count)
		threads.count++;
	return thread;
}

struct thread *table_add_guest(const struct thread *host, struct isolate *isolate)
{
	struct thread *guest;

	vec_for_each(thread, &threads)
		if (thread->isolate == isolate && thread->tid == host->tid)
			return NULL;
	guest = add(host->task, host->tid);
	if (!guest)
		return NULL;
	guest->isolate = isolate;
	guest->javascript = true;
	guest->progress.original = host->progress.original;
	guest->progress.guest = guest->progress.elusive = guest->progress.answered = true;
	return guest;
}

static void add_task(pid_t task)
{
	struct task_status status;
	struct thread *thread;

	if (!self_task_status(task, &status)) {
		/* Later it is tried again, but an attach must not pass for complete without it. */
		if (before_attach && errno != ENOENT && errno != ESRCH)
			session_fail_errno(FAULT_OPEN);
		return;
	}
	thread = add(task, status.tid);
	if (thread && status.tid == sys_gettid()) {
		threads.agent_task = task;
		thread->step = STEP_DONE;
	}
}

/* The folder keeps its order, so the search starts after the last find. */
static void note_task(pid_t task, size_t *hint)
{
	for (size_t i = 0; i < threads.count; i++) {
		size_t index = (*hint + i) % threads.count;

		if (slots[index].task == task) {
			slots[index].progress.present = true;
			*hint = index + 1;
			return;
		}
	}
	add_task(task);
}

static void read_folder(void)
{
	alignas(struct dirent) char entries[4 * KIB];
	size_t hint = 0;
	uint64_t task;
	long size;

	syscall(SYS_lseek, folder.fd, 0, SEEK_SET);
	while ((size = syscall(SYS_getdents64, folder.fd, entries, sizeof(entries))) > 0) {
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
	return thread->task && !thread->progress.present &&
	       syscall(SYS_tgkill, sys_getpid(), thread->tid, 0) != 0;
}

void table_scan(void)
{
	if (!descriptor_check(&folder)) {
		session_fail(FAULT_CLOSED);
		return;
	}
	vec_for_each(thread, &threads)
		thread->progress.present = false;
	read_folder();
	/* The queue may still point at a thread that is being visited. */
	vec_for_each(thread, &threads)
		if (thread->step != STEP_VISITING && has_exited(thread))
			forget(thread);
	before_attach = false;
}

bool table_helpers_are_busy(void)
{
	vec_for_each(thread, &threads)
		if (thread->task && !thread->javascript && thread->task != threads.agent_task &&
		    self_task_is_running(thread->task))
			return true;
	return false;
}
