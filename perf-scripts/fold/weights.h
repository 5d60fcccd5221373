/* Which events of a recording can give the weight that was asked for, and each sample's. */
#ifndef PERFMAP_FOLD_WEIGHTS_H
#define PERFMAP_FOLD_WEIGHTS_H

#include "perf-scripts/fold/field.h"
#include "perf-scripts/fold/profile.h"

/* All zeroes is an empty one. */
struct weights {
	struct formats formats;
	VEC(struct field) fields; /* numbered like the events */
	uint64_t negative, unreadable;
	bool could_time_waits; /* but the default weight only counts them */
};

void weights_deinit(struct weights *weights);

/*
 * Adds the recording's events to the profile, and rules out those that have no such weight. Fails
 * if none is left, saying what there is instead.
 */
bool weights_choose_events(struct weights *weights, struct profile *profile,
			   const struct perf_meta *meta, struct error *err);

/* Not for off-CPU time, which no single sample tells. */
uint64_t weights_of(struct weights *weights, enum weight weight, const struct perf_sample *sample);

void weights_warn(const struct weights *weights, const struct profile *profile);

#endif
