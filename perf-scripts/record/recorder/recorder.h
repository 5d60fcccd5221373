/*
 * The half of perfmap-record that deals with perf and the targets. It is a process of its own, out
 * of the terminal's reach, which is all that --sudo raises. It stops when its stdin ends or has a
 * byte, so it cleans up even if the other half is killed, and once perf is sampling it writes to
 * stdout the time from which samples count, as a uint64_t that may be 0. Under --off-cpu, the time
 * at which it stopped perf may follow.
 */
#ifndef PERFMAP_RECORD_RECORDER_H
#define PERFMAP_RECORD_RECORDER_H

#include "perf-scripts/record/recorder/arguments.h"
#include "perf-scripts/record/recorder/follower.h"

struct recorder_job {
	const struct settings *settings;
	const struct files *files;
	struct recorder_arguments arguments;
	struct follower followers[MOST_RUNTIMES]; /* any that are forked already */
	/* For a window of --every: the targets as they are known, and the store of binaries. */
	const struct targets *targets;
	int store;
};

/* Returns the exit status. STATUS_FAILED and STATUS_USAGE mean that nothing was recorded. */
int recorder_run(const struct recorder_job *job);

#endif
