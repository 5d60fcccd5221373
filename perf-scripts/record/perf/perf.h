/* One run of perf record. */
#ifndef PERFMAP_RECORD_PERF_H
#define PERFMAP_RECORD_PERF_H

#include "perf-scripts/record/programs/child.h"

/* All zeroes is one that is not running. */
struct perf {
	pid_t pid;
	int status;   /* once it has ended */
	int control;  /* a socket for its --control commands; 0 if the user has taken that option */
	int messages; /* what it wrote to stderr, which is held back until we know how it went */
};

/*
 * Returns once perf has opened its events, so this is also the test of whether sampling is allowed.
 * The error's code is EACCES if the kernel refused, ENOMEM if it has no room for the rings, and
 * EINVAL for an option that perf does not know. It writes the file `name` in `folder`.
 */
bool perf_start(struct perf *perf, const struct words *options, int folder, const char *name,
		bool controlled, struct error *err);

/* Sets the error for sampling that the kernel does not allow. */
bool perf_explain_refusal(struct error *err);

/* For a perf that was started with -D -1: first its records of mappings and forks, then all. */
void perf_enable_tracking(struct perf *perf);
bool perf_enable(struct perf *perf);

/* Has it empty its rings now, rather than when they are half full. Does not wait for that. */
void perf_flush(const struct perf *perf);

bool perf_has_ended(struct perf *perf);

/* Has it finish its file. False if it had failed. */
bool perf_stop(struct perf *perf);

/* Passes on what it said, less the lines that only report success. */
void perf_relay_messages(const struct perf *perf);

void perf_deinit(struct perf *perf);

#endif
