/* The target's threads, and the steps by which each that runs JavaScript comes to be served. */
#ifndef PERFMAP_INJECT_AGENT_THREADS_STEPS_H
#define PERFMAP_INJECT_AGENT_THREADS_STEPS_H

#include "inject/agent/logs/queue.h"

/* With this many setbacks we fork although a helper thread is at work. */
#define PATIENCE 12

enum step {
	STEP_DISCOVER,
	/* These take a visit. */
	STEP_TRIAL, /* an untested V8 lists in a child, where a crash does no harm */
	STEP_SNAPSHOT,
	STEP_LIST_IN_PLACE,
	STEP_LOOK, /* for code on its stack that the listing lacks */
	STEP_DEOPTIMISE,
	/* The visitor has it, or its record is in the queue. */
	STEP_VISITING,
	STEP_DONE,
};

/* Of a visit. */
enum outcome {
	OUTCOME_PUT_OFF, /* another thread had the snapshot */
	OUTCOME_NOT_QUIET,
	OUTCOME_CHILD_FAILED,
	OUTCOME_TRIED,
	OUTCOME_LISTED,
	OUTCOME_LISTED_IN_PLACE,
	OUTCOME_LOOKED,
	OUTCOME_DEOPTIMISED,
	OUTCOME_LEFT_UNNAMED,
};

/* The table never moves, since a visitor may come at any time. */
struct thread {
	_Atomic pid_t task; /* its name in /proc; 0 in a free slot */
	_Atomic pid_t tid;
	atomic_uint step;
	_Atomic uint32_t setbacks; /* snapshots that were put off or failed, weighed */
	atomic_bool interrupt_requested;
	atomic_bool javascript;
	/* The rest is for the agent's thread only. */
	bool original; /* it was there before the attach */
	bool answered;
	bool spared; /* no signal has been safe to send so far, and we have stopped waiting */
	bool present;
	bool watched; /* its first looks found nothing; more follow while it is busy */
	uint32_t relistings;
	uint32_t looks;
	uint32_t sightings; /* of those, the ones that found it running unnamed code */
	uint64_t since;	    /* when it came to this step */
	uint64_t due;
};

static inline bool step_takes_visit(enum step step)
{
	return step > STEP_DISCOVER && step < STEP_VISITING;
}

/* `attaching` is false in a process that has loaded us at its start. */
void threads_init(bool attaching);
void threads_deinit(void);

/* Finds new threads and takes the steps that are due. Returns when to call again. */
uint64_t threads_work(void);

/* Takes a visit's record, once all that the visit listed is in the logs. */
void threads_visited(const struct record *record, enum outcome outcome);

/* Puts the threads that an injector is waiting for into the report. */
void threads_report(void);

/* For visitors: says whether a thread that runs no JavaScript is at work, and may hold a lock. */
bool threads_helpers_are_busy(void);

/* Takes the record of a thread that has hooked itself, and spares it a second listing. */
void threads_served(pid_t tid);

#endif
