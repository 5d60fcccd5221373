/*
 * One of the target's threads with the isolate that it runs, and the steps by which that isolate
 * comes to be served. A thread that runs several isolates has one of these for each.
 */
#ifndef PERFMAP_INJECT_AGENT_THREADS_THREAD_H
#define PERFMAP_INJECT_AGENT_THREADS_THREAD_H

#include "inject/agent/v8/api.h"

#include <stdatomic.h>
#include <sys/types.h>

/* With this many setbacks we fork although a helper thread is at work. */
#define PATIENCE 12

enum step {
	STEP_DISCOVER,
	STEP_WATCH, /* it is listed, and is sampled now and then for what the listing lacks */
	/* These take a visit: they run on the isolate's own thread. */
	STEP_MEASURE, /* its heap */
	STEP_TRIAL,   /* an untested V8 lists in a child, where a crash does no harm */
	STEP_SNAPSHOT,
	STEP_LIST_IN_PLACE,
	STEP_HOOK, /* without a listing */
	STEP_LOOK, /* for code on its stack that the listing lacks */
	STEP_DEOPTIMISE,
	/* A visit is under way, or its record is in the queue. */
	STEP_VISITING,
	STEP_DONE,
};

/* Of a visit. */
enum outcome {
	OUTCOME_MEASURED,
	OUTCOME_PUT_OFF, /* another thread had the snapshot */
	OUTCOME_NOT_QUIET,
	OUTCOME_CHILD_HINDERED, /* by something that concerns only a child, such as a held lock */
	OUTCOME_CHILD_CRASHED,
	OUTCOME_CHILD_KILLED,
	OUTCOME_TRIED,
	OUTCOME_LISTED,
	OUTCOME_LISTED_IN_PLACE,
	OUTCOME_HOOKED,
	OUTCOME_LOOKED,
	OUTCOME_SAMPLED,
	OUTCOME_DEOPTIMISED,
	OUTCOME_LEFT_UNNAMED,
};

/* Only the agent's thread changes these. */
struct progress {
	bool original; /* it was there before the attach */
	bool guest;    /* its thread had an isolate already */
	bool elusive;  /* its thread does not always have the isolate, which may be gone for good */
	bool answered;
	bool spared; /* no signal has been safe to send so far, and we have stopped waiting */
	bool present;
	bool watched;
	bool deoptimised;
	bool chose_in_place; /* although a fork was possible */
	bool killed_child;   /* its listing has, so that is never repeated in the target */
	uint32_t relistings;
	uint32_t looks;
	uint32_t sightings; /* the samples that found it running unnamed code */
	uint64_t since;	    /* when it came to this step */
	uint64_t due;
};

struct thread {
	_Atomic pid_t task; /* its name in /proc; 0 in a free slot */
	_Atomic pid_t tid;
	/* NULL until it is discovered. It may have been freed since, so it is only compared. */
	_Atomic(struct isolate *) isolate;
	atomic_uint step;
	_Atomic uint32_t setbacks; /* snapshots that were put off or failed, weighed */
	atomic_bool interrupt_requested;
	atomic_bool javascript;
	/* A visit sets these two, and its record publishes them. */
	bool was_busy;
	struct v8_heap_use heap;
	struct progress progress;
};

static inline bool step_takes_visit(enum step step)
{
	return step >= STEP_MEASURE && step < STEP_VISITING;
}

/*
 * To report code, V8 builds a table of each script's lines on the heap. This is about the most that
 * a listing adds in that way, or the hook in the course of time.
 */
static inline uint64_t thread_listing_cost(const struct thread *thread)
{
	return 2 * MIB + MIN(thread->heap.used / 8, 62 * MIB);
}

static inline bool thread_may_hook(const struct thread *thread)
{
	return thread->heap.used + thread_listing_cost(thread) <= thread->heap.limit;
}

#endif
