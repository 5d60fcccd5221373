/*
 * The one program that follows every process of a runtime, and walks their stacks. It runs inside
 * FILE.perfmap. Once it is attached to perf's events it prints "ready", or "ready without-walker"
 * if BPF was refused. It then reads a PID a line, and answers "PID on", "PID waiting" or "PID
 * failed". At the end of its input it completes its files and exits.
 */
#ifndef PERFMAP_RECORD_FOLLOWER_H
#define PERFMAP_RECORD_FOLLOWER_H

#include "perf-scripts/record/runtimes/runtime.h"

/* All zeroes is none. */
struct follower {
	int channel; /* its stdin and stdout */
	pid_t pid;
	bool started, has_walker;
	size_t unanswered;
	struct text answers; /* read, but not yet taken */
};

struct follower_job {
	const struct runtime_support *runtime;
	const struct settings *settings;
	const struct files *files;
	/* If set, its process calls this first, with a descriptor that any child has to close. */
	void (*first)(void *context, int channel);
	void *context;
};

/* `perf` is the PID of the perf whose samples get stacks, as text; NULL for no stacks. */
void follower_words(struct words *out, const struct follower_job *job, const char *perf);

/* Forks the process that will become the follower. */
bool follower_fork(struct follower *follower, const struct follower_job *job, struct error *err);

/* Returns once the walker is attached to that perf; 0 asks for none. */
bool follower_start(struct follower *follower, pid_t perf);

bool follower_add(struct follower *follower, pid_t pid);

/* The next PID that could not be followed, or 0. Until `deadline` it waits for missing answers. */
pid_t follower_next_failure(struct follower *follower, uint64_t deadline);

bool follower_has_ended(const struct follower *follower);

/* Returns once its files are complete. */
void follower_finish(struct follower *follower);

#endif
