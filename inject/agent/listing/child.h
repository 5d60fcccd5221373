/* The short life of a snapshot's child. */
#ifndef PERFMAP_INJECT_AGENT_LISTING_CHILD_H
#define PERFMAP_INJECT_AGENT_LISTING_CHILD_H

#include "inject/agent/logs/queue.h"
#include "inject/agent/v8/api.h"

/* In memory that parent and child share. */
struct listing {
	atomic_bool complete;
	struct queue queue;
};

/*
 * Cuts itself off from the world, lists the isolate's code and exits. A trial lists nothing: it is
 * complete if V8's events looked as we expect. All signals must be blocked.
 */
_Noreturn void child_run(struct listing *listing, struct isolate *isolate, pid_t parent,
			 bool trial);

#endif
