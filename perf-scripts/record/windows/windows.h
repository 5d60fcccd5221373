/*
 * --every: recording without end. Each window is a whole recording, with a recorder, a perf and
 * followers of its own, so nothing can grow or stay broken from one to the next. A window ends only
 * once the next is sampling, and resolving trims both to that instant, so that each moment is in
 * exactly one of them.
 */
#ifndef PERFMAP_RECORD_WINDOWS_H
#define PERFMAP_RECORD_WINDOWS_H

#include "perf-scripts/record/cli/settings.h"

/* Returns the exit status. */
int windows_run(const struct settings *given);

#endif
