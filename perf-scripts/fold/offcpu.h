/*
 * The time that threads spent blocked. A sample taken in the scheduler gives the stack; the SWITCH
 * records that follow it tell when the thread left the CPU, why, and when it came back.
 */
#ifndef PERFMAP_FOLD_OFFCPU_H
#define PERFMAP_FOLD_OFFCPU_H

#include "lib/perfdata/sample.h"
#include "perf-scripts/fold/filter.h"
#include "perf-scripts/fold/profile.h"

/* All zeroes, with the first three set, is an empty one. */
struct offcpu {
	struct profile *profile;
	const struct filter *filter;
	bool with_preempted;
	struct u64map by_tid; /* to the index in `waits` */
	VEC(struct wait) waits;
	uint64_t blocked_ns, preempted_ns;
	uint64_t switches, switches_without_stack;
};

void offcpu_deinit(struct offcpu *offcpu);

/* Whether the event is sampled as a thread leaves the CPU. */
bool offcpu_is_switch_event(const struct perf_event *event);

/* Those that return bool fail only when memory runs out. */

/* The thread is about to leave the CPU with this stack. */
bool offcpu_sample(struct offcpu *offcpu, uint32_t tid, uint32_t stack);

/* Takes a SWITCH record of a thread that the filter takes, with its trailer. */
bool offcpu_switch(struct offcpu *offcpu, const struct perf_record *record,
		   const struct perf_sample *trailer);

/* The thread has exited: the last time that it leaves the CPU starts no wait. */
bool offcpu_exit(struct offcpu *offcpu, uint32_t tid);

/* Counts the waits that have not ended, up to `time`. */
void offcpu_finish(struct offcpu *offcpu, uint64_t time);

void offcpu_warn(const struct offcpu *offcpu);

#endif
