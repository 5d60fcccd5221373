/* What we do on an isolate's own thread. This is the only time at which JavaScript waits for us. */
#ifndef PERFMAP_INJECT_AGENT_THREADS_VISIT_H
#define PERFMAP_INJECT_AGENT_THREADS_VISIT_H

#include "inject/agent/threads/thread.h"

/*
 * Takes the thread's step, if it still has one, and posts a record of the outcome. `busy` says that
 * it was running JavaScript, not waiting for events.
 */
void visit(struct thread *thread, struct isolate *isolate, bool busy);

/* Posts the compiled code that a watched thread was in. Safe in a signal handler. */
void visit_sample(struct thread *thread, struct isolate *isolate, const ucontext_t *context);

/* Says whether some thread is listing in place. */
bool visit_is_listing(void);

#endif
