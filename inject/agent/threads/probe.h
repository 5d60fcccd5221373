/*
 * Only a thread can say which isolate is its own, and only its own thread may hook an isolate. A
 * signal gets us onto that thread. For the agent's thread only.
 */
#ifndef PERFMAP_INJECT_AGENT_THREADS_PROBE_H
#define PERFMAP_INJECT_AGENT_THREADS_PROBE_H

#include "inject/agent/threads/steps.h"

enum probe_result {
	PROBE_SILENT,  /* it did not answer in time, or could not tell */
	PROBE_SPARED,  /* it is in a call that a signal would upset */
	PROBE_FOREIGN, /* it runs no JavaScript, or not yet */
	PROBE_JAVASCRIPT,
};

/*
 * Finds out whether the thread runs JavaScript. If so, and if it has a step to take, it is visited:
 * at once if it is idle, else when V8 next checks for interrupts.
 */
enum probe_result probe(struct thread *thread);

/* Gives the signal back. */
void probe_deinit(void);

#endif
