/* The forked child that lists an isolate's code. */
#ifndef PERFMAP_INJECT_AGENT_LISTING_CHILD_H
#define PERFMAP_INJECT_AGENT_LISTING_CHILD_H

#include "inject/agent/listing/dontfork.h"
#include "inject/agent/logs/queue.h"
#include "inject/agent/v8/api.h"

/* The child's exit status. */
enum child_ending {
	CHILD_COMPLETE,
	CHILD_CRASHED,
	CHILD_HINDERED, /* it could not confine itself, or needed a lock that another thread held */
};

struct child_job {
	struct queue *queue; /* shared with the parent */
	struct isolate *isolate;
	const struct marked_memory *memory;
	pid_t parent;
	pid_t parent_thread;
	bool trial;
};

/*
 * Cuts itself off from the world, lists the isolate's code and exits. A trial lists nothing: it is
 * complete if V8's events looked as we expect. All signals must be blocked.
 */
_Noreturn void child_run(const struct child_job *job);

#endif
