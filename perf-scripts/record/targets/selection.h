/* Which running processes the command line asks for. */
#ifndef PERFMAP_RECORD_SELECTION_H
#define PERFMAP_RECORD_SELECTION_H

#include "perf-scripts/record/cli/settings.h"
#include "perf-scripts/record/targets/targets.h"

/* All zeroes but the settings is a new one. */
struct selection {
	const struct settings *settings;
	/* For --cgroup-of: that process's /proc/PID/cgroup, which outlives it. */
	struct text groups;
};

void selection_deinit(struct selection *selection);

/*
 * Adds them all. Fails if there is none, with the code ENOENT if a cgroup or unit may yet appear.
 * One that is missing among several is only reported.
 */
bool selection_add(struct selection *selection, struct targets *targets, struct error *err);

/* Adds the processes that have joined the cgroup since, if one was named. */
bool selection_add_members(const struct selection *selection, struct targets *targets,
			   struct error *err);

/* Adds a launched command, and from then on all that is below its keeper. */
bool selection_add_launched(struct targets *targets, pid_t keeper, pid_t command,
			    struct error *err);

#endif
