/*
 * The part of the reader that completes the samples of `perf record --call-graph fp,defer`. Their
 * call chains end in a cookie. The kernel walks the user stack when the thread next leaves the
 * kernel, and reports it under that cookie in a record of its own. That can be much later, and on
 * another CPU, whose buffer perf may save first.
 */
#ifndef PERFMAP_PERFDATA_DEFERRED_H
#define PERFMAP_PERFDATA_DEFERRED_H

#include "lib/perfdata/reader.h"

struct waiting_sample;

/* All zeroes is an empty one. */
struct perf_deferred {
	struct u64map waiting;	 /* from a cookie to a list of struct waiting_sample */
	struct u64map chains[2]; /* from a cookie to its chain: this round's, and the last one's */
	size_t chain_bytes;	 /* of this round */
	size_t waiting_bytes;
	struct waiting_sample *ready;
	uint64_t merged[PERF_RECORD_SIZE_MAX / sizeof(uint64_t)];
};

/* Leaves it empty, and ready to be used again. */
void perf_deferred_deinit(struct perf_deferred *deferred);

/* Sets `*taken` if the record is not to be passed on now. False when memory is short. */
bool perf_deferred_take(struct perf_deferred *deferred, const struct perf_meta *meta,
			const struct perf_record *record, bool *taken);

/* Stops waiting: the samples whose chains have not come are ready, without user frames. */
void perf_deferred_give_up(struct perf_deferred *deferred);

/* Gives a sample that is ready, which is good until the next call. False if there is none. */
bool perf_deferred_next(struct perf_deferred *deferred, const struct perf_meta *meta,
			struct perf_record *record);

#endif
