/* Folds a recording, in one pass in time order. */
#ifndef PERFMAP_FOLD_RECORDING_H
#define PERFMAP_FOLD_RECORDING_H

#include "perf-scripts/fold/offcpu.h"
#include "perf-scripts/fold/symbols.h"
#include "perf-scripts/fold/threads.h"
#include "perf-scripts/fold/weights.h"

struct recording {
	const struct filter *filter;
	struct perf_reader *reader;
	struct profile profile;
	struct symbols *symbols;
	struct threads threads;
	struct weights weights;
	struct offcpu offcpu;
	bool events_chosen;
	uint64_t latest; /* the time of the last record */
	uint64_t lost;
};

/* The arguments must outlive it. */
void recording_init(struct recording *recording, const struct fold_settings *settings,
		    const struct filter *filter, bool with_preempted);
void recording_deinit(struct recording *recording);

/*
 * Fills `profile`, and takes the reader over. After PERF_READ_CUT the profile holds all that came
 * before the place which the error names.
 */
enum perf_read recording_fold(struct recording *recording, struct perf_reader *reader,
			      struct error *err);

void recording_warn(const struct recording *recording);

#endif
