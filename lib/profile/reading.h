/* Reads recordings, each in one pass in time order, and gives a sink the samples that are wanted.
 */
#ifndef PERFMAP_PROFILE_READING_H
#define PERFMAP_PROFILE_READING_H

#include "lib/profile/offcpu.h"
#include "lib/profile/weights.h"

/* The caller sets the first four fields, and leaves the rest zero. */
struct reading {
	const struct query *query;
	struct sink sink;
	struct symbolizer_options options;
	bool one_measure; /* as in weights_choose() */

	struct events events;
	struct weights weights;
	struct offcpu offcpu;
	struct strset paths; /* the real ones of the files that were read */
	bool events_chosen;
	bool has_warned; /* of missing names, which would be the same in every window */
	bool has_wall_clock;
	uint64_t to_wall; /* added to a time of the current recording, gives the wall clock's */
	uint64_t start;	  /* of the current recording, by the wall clock */
	/* By the wall clock, of the recordings that state theirs; or zeroes. */
	struct time_range span;
	uint64_t lost;
};

void reading_deinit(struct reading *reading);

/*
 * Reads the query's inputs, and reports what goes wrong. Returns an exit status: after
 * STATUS_PARTIAL the sink has all that could be read.
 */
int reading_run(struct reading *reading);

/*
 * Reads one recording, and leaves its open waits to the next or to offcpu_finish(). After
 * PERF_READ_CUT the sink has all before the place that `err` names.
 */
enum perf_read reading_take(struct reading *reading, struct perf_reader *reader, struct error *err);

#endif
