/* Gets perf to sample the targets, giving way where the machine or the targets make it. */
#ifndef PERFMAP_RECORD_SAMPLER_H
#define PERFMAP_RECORD_SAMPLER_H

#include "perf-scripts/record/defaults.h"
#include "perf-scripts/record/perf.h"
#include "perf-scripts/record/targets.h"

struct sampler {
	const struct settings *settings;
	const struct files *files;
	struct targets *targets;
	struct sampling sampling;
	struct perf perf;
	bool disabled;	 /* perf waits for sampler_enable() */
	bool misused;	 /* it does not know one of the user's options */
	bool missed_one; /* a process that the user named may not be sampled */
};

/* Chooses the defaults, and warns of options that will cost names. */
void sampler_init(struct sampler *sampler, const struct settings *settings,
		  const struct files *files, struct targets *targets);

/* perf's command line, less the output and the control. */
void sampler_words(const struct sampler *sampler, struct words *out);

/* Finds out whether perf would start, and leaves nothing. */
bool sampler_try(struct sampler *sampler, struct error *err);

bool sampler_start(struct sampler *sampler, struct error *err);
bool sampler_enable(struct sampler *sampler, struct error *err);

#endif
