/* Gets each thread to take its next step when that is due. For the agent's thread only. */
#ifndef PERFMAP_INJECT_AGENT_THREADS_SCHEDULE_H
#define PERFMAP_INJECT_AGENT_THREADS_SCHEDULE_H

#include "lib/base/compiler.h"

#include <sys/types.h>

/* `attaching` is false in a process that has loaded us at its start. */
void schedule_init(bool attaching);

/*
 * Finds new threads and takes the steps that are due. Returns when to call again, at the latest.
 * Routine work waits for the caller's own tick.
 */
uint64_t schedule_work(void);

/* Puts the threads that an injector is waiting for into the report. */
void schedule_report(void);

/* Spares a thread that has hooked itself a second listing. */
void schedule_skip(pid_t tid);

#endif
