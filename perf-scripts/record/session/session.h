/*
 * The half of perfmap-record that belongs to the user: it has the terminal and the signals, runs
 * the command, starts the recorder, and resolves what that leaves.
 */
#ifndef PERFMAP_RECORD_SESSION_H
#define PERFMAP_RECORD_SESSION_H

#include "perf-scripts/record/cli/settings.h"

/* Returns the exit status. `argv` is repeated to the raised half. */
int session_run(const struct settings *settings, char **argv);

#endif
