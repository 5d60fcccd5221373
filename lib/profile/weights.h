/* Which events of a recording can give the weight that was asked for, and each sample's. */
#ifndef PERFMAP_PROFILE_WEIGHTS_H
#define PERFMAP_PROFILE_WEIGHTS_H

#include "lib/profile/events.h"
#include "lib/profile/field.h"
#include "lib/profile/query.h"

/* All zeroes is an empty one. */
struct weights {
	enum weight weight;
	const char *name;   /* as --weight would take it */
	const char *advice; /* of a better weight than the default, or NULL */
	struct formats formats;
	VEC(struct field) fields; /* numbered like the events */
	uint64_t negative, unreadable;
};

void weights_deinit(struct weights *weights);

/*
 * Adds the recording's events to the table, and rules out those that lack the weight. Fails if none
 * is left, saying what there is instead. With `one_measure`, only the first event is kept, and the
 * default weight is the one that suits it.
 */
bool weights_choose(struct weights *weights, struct events *events, const struct query *query,
		    const struct perf_meta *meta, bool one_measure, struct error *err);

/* Not for off-CPU time, which no single sample tells. */
uint64_t weights_of(struct weights *weights, const struct perf_sample *sample);

void weights_warn(const struct weights *weights);

#endif
