/* Asks a recorded process's sources, and its parents', which code was at an address. search.h has
 * struct target. */
#ifndef PERFMAP_SYMBOLIZE_SOURCES_TARGET_H
#define PERFMAP_SYMBOLIZE_SOURCES_TARGET_H

#include "lib/symbolize/sources/search.h"

/*
 * When resolving, it finds the process's sources as it is first asked for. It is kept in
 * process->user. `process` may be NULL for a lack of memory; the result is NULL after
 * survey_fail().
 */
struct target *target_of(struct sources *sources, struct perf_process *process);
void target_free(struct target *target);

struct hit {
	struct source *source;
	struct residence place;
	enum fate why_not; /* if nothing was found */
};

/*
 * The code at an address and time, by the process's own sources or by those of the parent from
 * which it got its memory. Narrows `*period` to the times for which the answer is the same.
 */
bool target_find(struct sources *sources, struct target *target, uint64_t address, uint64_t time,
		 struct hit *hit, struct perf_period *period);

/* Likewise, a runtime's journal that was logging, and the time at which to ask it. Or NULL. */
struct source *target_journal(struct sources *sources, struct target *target,
			      const struct runtime *runtime, uint64_t *time);

/* The first of its own sources that is of this runtime's code, or NULL. */
struct source *target_source_of(const struct target *target, const struct runtime *runtime);

/* Whether perf's own look into /tmp/perf-PID.map could add nothing but wrong names. */
bool target_outgrew_map(struct sources *sources, struct target *target);

#endif
