/* A recorder, as the user's half of perfmap-record sees it. */
#ifndef PERFMAP_RECORD_RECORDER_PROCESS_H
#define PERFMAP_RECORD_RECORDER_PROCESS_H

#include "perf-scripts/record/recorder/recorder.h"

struct recorder_process {
	pid_t pid;
	int to;		/* -1 once it was told to stop */
	int from;	/* readable once it samples, and when it has ended; -1 after that */
	uint64_t began; /* the time from which its samples count, or 0 */
	uint64_t ended; /* the time up to which its open waits count, or 0 */
	bool was_heard;
};

/* Forks it; or, given the words of our own command line, starts it through sudo. */
bool recorder_process_start(struct recorder_process *process, const struct recorder_job *job,
			    char **sudo_argv, struct error *err);

/* When `from` is readable: true if it has begun to sample, and false if it is ending. */
bool recorder_process_hear(struct recorder_process *process);

void recorder_process_stop(struct recorder_process *process);

#endif
