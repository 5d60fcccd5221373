/*
 * The half of perfmap-record that deals with perf and the targets. It is a process of its own, out
 * of the terminal's reach, which is all that --sudo raises. It stops when its stdin ends, so it
 * cleans up even if the other half is killed, and it writes one byte to stdout once perf is
 * sampling.
 */
#ifndef PERFMAP_RECORD_RECORDER_H
#define PERFMAP_RECORD_RECORDER_H

#include "perf-scripts/record/briefing.h"
#include "perf-scripts/record/lua.h"
#include "perf-scripts/record/settings.h"

/* STATUS_FAILED and STATUS_USAGE mean nothing was recorded. `follower` may be forked already. */
int recorder_run(const struct settings *settings, const struct files *files,
		 const struct briefing *briefing, struct follower *follower);

#endif
