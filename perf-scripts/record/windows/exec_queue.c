#include "perf-scripts/record/windows/exec_queue.h"

#include "lib/base/clock.h"
#include "lib/cli/message.h"

#include <inttypes.h>
#include <signal.h>

#define MOST_WAITING 2
/* A command may take three windows, or this long if that is more. */
#define PATIENCE (120 * NS_PER_SECOND)
#define PATIENCE_AT_END (10 * NS_PER_SECOND)

void exec_queue_deinit(struct exec_queue *queue)
{
	words_deinit(&queue->paths);
}

static void drop(struct exec_queue *queue, size_t index)
{
	struct words *paths = &queue->paths;

	free(paths->items[index]);
	memmove(&paths->items[index], &paths->items[index + 1],
		(paths->count-- - index) * sizeof(*paths->items));
}

static void skip(struct exec_queue *queue, size_t index)
{
	cli_warn("%s: --exec is skipped, because it is too slow for the windows",
		 queue->paths.items[index]);
	drop(queue, index);
}

void exec_queue_add(struct exec_queue *queue, const char *path)
{
	if (!queue->settings->windows.exec)
		return;
	if (queue->paths.count > MOST_WAITING)
		skip(queue, 1);
	words_add(&queue->paths, path);
}

static void start_first(struct exec_queue *queue)
{
	CLEANUP(words_deinit) struct words words = { 0 };
	struct error err;

	words_add(&words, "/bin/sh");
	words_add(&words, "-c");
	words_add(&words, queue->settings->windows.exec);
	words_add(&words, "perfmap-record");
	words_add(&words, queue->paths.items[0]);
	queue->started = monotonic_ns();
	queue->pid =
		child_start(&words, (struct child_setup){ .parent_death_signal = SIGTERM }, &err);
	if (queue->pid > 0)
		return;
	cli_report_warning(&err);
	queue->pid = 0;
	drop(queue, 0);
}

/* The command leads a process group, so all that it has started goes with it. */
static void give_up(struct exec_queue *queue, uint64_t patience, bool is_last_call)
{
	cli_warn("%s: --exec is ended, after %" PRIu64 " seconds", queue->paths.items[0],
		 patience / NS_PER_SECOND);
	kill(-queue->pid, SIGKILL);
	child_wait(queue->pid);
	queue->pid = 0;
	drop(queue, 0);
	while (is_last_call && queue->paths.count)
		skip(queue, 0);
}

bool exec_queue_work(struct exec_queue *queue, bool is_last_call)
{
	uint64_t patience =
		is_last_call ? PATIENCE_AT_END : MAX(PATIENCE, 3 * queue->settings->windows.length);
	int status;

	if (child_poll(&queue->pid, &status)) {
		if (status != STATUS_DONE)
			cli_warn("%s: --exec failed with status %d", queue->paths.items[0], status);
		drop(queue, 0);
	} else if (queue->pid && monotonic_ns() - queue->started > patience) {
		give_up(queue, patience, is_last_call);
	}
	while (!queue->pid && queue->paths.count) {
		if (access(queue->paths.items[0], F_OK) == 0)
			start_first(queue);
		else
			skip(queue, 0);
	}
	return queue->pid != 0;
}
