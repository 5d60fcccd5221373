/* A recorded process, and the sources that name its code. */
#ifndef PERFMAP_RESOLVE_TARGET_H
#define PERFMAP_RESOLVE_TARGET_H

#include "lib/perfdata/processes.h"
#include "perf-scripts/resolve/frame.h"
#include "perf-scripts/resolve/source.h"

struct target {
	struct perf_process *process;
	VEC(struct source *) sources; /* in the order in which they are asked */
	struct process live;	      /* holds nothing if it has exited, or runs elsewhere */
	int own_root;		      /* of a live process in another mount namespace, else -1 */
	char *cwd;
	bool has_stale_map;
	bool runs_lua; /* by what its own sources name */

	uint64_t mapped_from[LANGUAGE_COUNT]; /* the time of each symbol file's earliest MMAP2 */
	uint64_t fates[FATE_COUNT];
};

/* Finds the process's sources when it is first asked for. NULL after resolver_fail(). */
struct target *target_of(struct resolver *resolver, struct perf_process *process);
void target_free(struct target *target);

struct source_home target_home(const struct resolver *resolver, const struct target *target);

struct hit {
	struct source *source;
	struct residence place;
	enum fate why_not; /* if nothing was found */
};

/* With the times by which to tell whether a script is still the one that the code came from. */
struct source_home target_home_of_hit(const struct resolver *resolver, const struct target *target,
				      const struct hit *hit);

/*
 * The code at an address and time, by the process's own sources or by those of the parent from
 * which it got its memory. Narrows `*period` to the times for which the answer is the same.
 */
bool target_find(struct resolver *resolver, struct target *target, uint64_t address, uint64_t time,
		 struct hit *hit, struct perf_period *period);

/* Whether perf's own look into /tmp/perf-PID.map could add nothing but wrong names. */
bool target_outgrew_map(struct resolver *resolver, struct target *target);

/* Likewise, the journal of a runtime, and the time at which to ask it. NULL if there is none. */
struct source *target_journal(struct resolver *resolver, struct target *target, const char *runtime,
			      uint64_t *time);

#endif
