/*
 * The state of one run. The recording is read twice: first for its processes and their mappings,
 * then to be rewritten. Since every question carries its time, samples need no sorting.
 */
#ifndef PERFMAP_RESOLVE_RESOLVER_H
#define PERFMAP_RESOLVE_RESOLVER_H

#include "lib/cli/message.h"
#include "perf-scripts/resolve/clock.h"
#include "perf-scripts/resolve/options.h"
#include "perf-scripts/resolve/search.h"
#include "perf-scripts/resolve/site.h"

struct totals {
	uint64_t samples;
	uint64_t damaged_samples;
	uint64_t lost;
	uint64_t ends[STACK_END_COUNT];
	uint64_t innermost[FATE_COUNT];
	uint64_t too_deep; /* stacks that did not fit into a record */
	uint64_t strayed;  /* call chains that were cut where the kernel lost its way */
	size_t deepest;
	uint32_t dump_size;
};

struct resolver {
	const struct options *options;
	struct perf_reader *reader;
	struct progress progress;

	/* Where things are looked for. Descriptors are -1 for what does not exist. */
	const char *folder; /* FILE.perfmap, as an absolute path */
	int folder_fd;
	int beside_fd; /* the folder that holds it, and the recording */
	int root;
	char *cache;
	bool has_saved_binaries;
	bool keeps_scripts; /* the caller's to set, if the result will share the folder */
	char boot_id[BOOT_ID_SIZE];
	uid_t owner; /* of the recording */

	/* What the first reading found. */
	struct perf_processes processes;
	struct recording_clock clock;
	uint64_t first_sample_time;
	uint64_t last_time;

	bool is_x86_64;
	bool has_registers;
	bool was_resolved;

	VEC(struct source *) sources; /* all of them, to be freed */
	VEC(struct source *) given;   /* one for each of options->maps */
	VEC(struct saved_journal) saved_journals;
	struct u64map saved_by_pid; /* to the first of those */
	struct binaries binaries;
	struct catalog catalog;
	struct site *sites;
	struct lua *lua;

	struct totals totals;
	bool has_new_names;
	bool partial; /* some input was unusable, and that has been said */
	bool failed;
	struct error failure;
};

/* `options` and `folder` must outlive it. Deinit it also after a failure. */
bool resolver_init(struct resolver *resolver, const struct options *options, const char *folder,
		   struct error *err);
void resolver_deinit(struct resolver *resolver);

/* The first reading, and the search for what does not depend on a process. */
bool resolver_survey(struct resolver *resolver, struct error *err);

/*
 * For work on frames, which is too hot to check each step: the run ends after the current record.
 * NULL stands for a lack of memory.
 */
void resolver_fail(struct resolver *resolver, const struct error *err);

#endif
