/* The target's threads. Only the agent's thread changes the table; any thread may read it. */
#ifndef PERFMAP_INJECT_AGENT_THREADS_TABLE_H
#define PERFMAP_INJECT_AGENT_THREADS_TABLE_H

#include "inject/agent/threads/thread.h"
#include "lib/base/vec.h"

/* Entries never move, since V8 may run a requested interrupt at any time. */
struct thread_table {
	struct thread *items;
	atomic_size_t count; /* of slots that were ever used; a free one is at STEP_DONE */
	_Atomic pid_t agent_task;
};

extern struct thread_table threads;

/* `attaching` is false in a process that has loaded us at its start. */
void table_init(bool attaching);
void table_deinit(void);

/* Adds new threads, at STEP_DISCOVER, and forgets those that have exited. */
void table_scan(void);

/* Adds an entry for another isolate of that thread. NULL if it has one, or the table is full. */
struct thread *table_add_guest(const struct thread *host, struct isolate *isolate);

/* Says whether a thread that runs no JavaScript is at work, and so may hold a lock. */
bool table_helpers_are_busy(void);

#endif
