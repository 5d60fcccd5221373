/* --exec: runs the user's command on each finished window, one at a time, and never waits for it.
 */
#ifndef PERFMAP_RECORD_EXEC_QUEUE_H
#define PERFMAP_RECORD_EXEC_QUEUE_H

#include "perf-scripts/record/cli/settings.h"

/* All zeroes but the settings is an empty one. */
struct exec_queue {
	const struct settings *settings;
	struct words paths; /* the first is being worked on, if `pid` is set */
	pid_t pid;
	uint64_t started;
};

void exec_queue_deinit(struct exec_queue *queue);

/* If too many are waiting, the oldest of them is skipped. */
void exec_queue_add(struct exec_queue *queue, const char *path);

/* Starts the next, and ends one that hangs. `is_last_call` shortens our patience. True while busy.
 */
bool exec_queue_work(struct exec_queue *queue, bool is_last_call);

#endif
