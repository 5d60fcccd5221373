/* What we do on an isolate's own thread. This is the only time at which JavaScript waits for us. */
#ifndef PERFMAP_INJECT_AGENT_THREADS_VISIT_H
#define PERFMAP_INJECT_AGENT_THREADS_VISIT_H

#include "inject/agent/threads/steps.h"
#include "inject/agent/v8/api.h"

/* Takes the thread's step, if it still has one, and posts a record of the outcome. */
void visit(struct thread *thread, struct isolate *isolate);

/* Once logging is off: says whether a visit is still under way. */
bool visits_remain(void);

#endif
