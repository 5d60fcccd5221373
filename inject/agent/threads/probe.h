/*
 * Only a thread can say which isolate is its own, and only its own thread may hook an isolate. A
 * signal gets us onto that thread. For the agent's thread only.
 */
#ifndef PERFMAP_INJECT_AGENT_THREADS_PROBE_H
#define PERFMAP_INJECT_AGENT_THREADS_PROBE_H

#include "inject/agent/threads/thread.h"

enum probe_result {
	PROBE_SILENT,  /* it did not answer in time, or could not tell */
	PROBE_SPARED,  /* it is in a call that a signal would upset, or is watched and idle */
	PROBE_FOREIGN, /* it runs no JavaScript, or not yet */
	PROBE_JAVASCRIPT,
};

/*
 * Finds the isolate that the thread is running, or NULL. If that is the entry's own and has a step
 * to take, it is visited: at once if it is idle, else when V8 next checks for interrupts.
 */
enum probe_result probe(struct thread *thread, struct isolate **isolate);

/* Gives the signal back. */
void probe_deinit(void);

#endif
