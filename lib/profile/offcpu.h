/*
 * The time that threads spent blocked. A sample taken in the scheduler gives the stack; the SWITCH
 * records that follow it tell when the thread left the CPU, why, and when it came back.
 */
#ifndef PERFMAP_PROFILE_OFFCPU_H
#define PERFMAP_PROFILE_OFFCPU_H

#include "lib/perfdata/sample.h"
#include "lib/profile/sink.h"
#include "lib/profile/time_span.h"

/* All zeroes, with the first two fields set, is an empty one. */
struct offcpu {
	const struct sink *sink;
	bool with_preempted;
	uint64_t end;		 /* of the recording that was read last; the caller sets it */
	struct time_range range; /* a wait counts as far as it lies in this */
	struct u64map by_tid;	 /* to the index in `waits` */
	VEC(struct wait) waits;
	uint64_t blocked_ns, preempted_ns;
	uint64_t switches, switches_without_stack;
};

void offcpu_deinit(struct offcpu *offcpu);

/* Those that return bool fail only when memory runs out. */

/*
 * Comes before each recording, with its start if it states one. Open waits go on in a window that
 * starts just where the one before ended, and are finished otherwise.
 */
bool offcpu_begin(struct offcpu *offcpu, uint64_t start, struct time_range range);

/* The thread is about to leave the CPU with the stack that the sink gave this handle. */
bool offcpu_sample(struct offcpu *offcpu, uint32_t tid, uint64_t handle);

/* Takes a SWITCH record of a thread that the filter takes, with its trailer. */
bool offcpu_switch(struct offcpu *offcpu, const struct perf_record *record,
		   const struct perf_sample *trailer);

/* The thread has exited: the last time that it leaves the CPU starts no wait. */
bool offcpu_exit(struct offcpu *offcpu, uint32_t tid);

/* Counts the waits that have not ended, up to `end`, and forgets the threads. */
bool offcpu_finish(struct offcpu *offcpu);

void offcpu_warn(const struct offcpu *offcpu);

#endif
