/* Gets perf to sample the targets, giving way where the machine or the targets make it. */
#ifndef PERFMAP_RECORD_SAMPLER_H
#define PERFMAP_RECORD_SAMPLER_H

#include "perf-scripts/record/perf/defaults.h"
#include "perf-scripts/record/perf/perf.h"
#include "perf-scripts/record/targets/targets.h"

struct sampler {
	const struct settings *settings;
	const struct files *files;
	struct targets *targets;
	struct sampling sampling;
	struct perf perf;
	struct words events;  /* which `sampling` points to, under --alloc */
	bool starts_disabled; /* the caller's to set: perf is to wait for sampler_enable() */
	uint64_t enabled_at;  /* any sample before this slipped in before its walker; else 0 */
	bool misused;	      /* perf does not know one of the user's options */
};

/* Chooses the defaults. Deinit it also after a failure. */
bool sampler_init(struct sampler *sampler, const struct settings *settings,
		  const struct files *files, struct targets *targets, struct error *err);
void sampler_deinit(struct sampler *sampler);

/* Chooses them again, for targets whose route has changed. */
void sampler_choose(struct sampler *sampler);

/* perf's command line, less the output and the control. */
void sampler_words(const struct sampler *sampler, struct words *out);

/* Finds out whether perf would start, and leaves nothing. */
bool sampler_try(struct sampler *sampler, struct error *err);

bool sampler_start(struct sampler *sampler, struct error *err);
bool sampler_enable(struct sampler *sampler, struct error *err);

/* Ends perf, and removes what it wrote. */
void sampler_discard(struct sampler *sampler);

#endif
