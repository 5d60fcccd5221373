/* Chooses a thread's next step, from what the last one found and what the target has left. */
#ifndef PERFMAP_INJECT_AGENT_THREADS_PLAN_H
#define PERFMAP_INJECT_AGENT_THREADS_PLAN_H

#include "inject/agent/threads/thread.h"

void plan_init(void);

/* For a thread whose isolate has just been found. */
void plan_first_step(struct thread *thread);

/* `frames` are the addresses of compiled code that the visit saw on the stack, innermost first. */
void plan_next_step(struct thread *thread, enum outcome outcome, uint64_t time,
		    const uint64_t *frames, size_t count);

#endif
