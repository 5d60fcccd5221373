/*
 * The half of perfmap-record that belongs to the user: it has the terminal and the signals, runs
 * the command, starts the recorder, and resolves what that leaves.
 */
#ifndef PERFMAP_RECORD_SESSION_H
#define PERFMAP_RECORD_SESSION_H

#include "perf-scripts/record/settings.h"

/* Each returns the exit status. `argv` is repeated to the raised half. */
int session_run(const struct settings *settings, char **argv);
int session_dry_run(const struct settings *settings);

/* The half that sudo started. */
int session_run_raised(const struct settings *settings);

#endif
