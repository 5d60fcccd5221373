/* The process that is being served, and the checks that come before anything is done to it. */
#ifndef PERFMAP_INJECT_CHECKS_TARGET_H
#define PERFMAP_INJECT_CHECKS_TARGET_H

#include "inject/request.h"
#include "lib/base/clock.h"
#include "lib/runtime/recognise.h"

#include <sys/stat.h>

struct target {
	const struct request *request;
	struct process process;
	pid_t pid;
	uint64_t deadline;
	struct recogniser recogniser;
	struct mappings mappings;	/* as of the last target_recognise() */
	const char *reason_not_to_fork; /* NULL if none is known */
	bool forbids_heap_reads;	/* its seccomp filter does */
};

bool target_open(struct target *target, const struct request *request, pid_t pid,
		 struct error *err);
void target_close(struct target *target);

/* Fails unless it is Node.js now. */
bool target_recognise(struct target *target, struct error *err);

/* Any step can fail when the process exits or execs. If it has, that replaces the error. */
void target_blame_ending(struct target *target, struct error *err);

/* Fails if it is traced; or, with the code EBUSY, stopped or frozen. It is not ours to wake. */
bool target_check_running(const struct target *target, struct error *err);

/* Fails if the agent alone could push it into a limit. */
bool target_check_room(const struct target *target, struct error *err);

/*
 * Sleeps a moment, for a caller that polls. Fails if the process has exited or the time is up; the
 * latter has the code ETIMEDOUT and says "timed out waiting for WHAT".
 */
bool target_pause(const struct target *target, const char *what, struct error *err);

/* Calls `visit` with each descriptor's number and what it links to, until that returns false. */
bool target_each_descriptor(const struct target *target,
			    bool (*visit)(void *context, int fd, struct span link), void *context,
			    struct error *err);

/* Opens one of its descriptors to read and write, if it is a memfd of that size. Sets errno. */
int target_open_memfd(const struct target *target, int number, size_t size);

/* Of the file behind one of its descriptors. Sets errno. */
bool target_stat_descriptor(const struct target *target, int number, struct stat *out);

/* A number from the status file of one of its threads; 0 if the thread or the line is not there. */
uint64_t target_status_number(const struct target *target, pid_t tid, const char *key);

/* For a failure of ptrace(2) or its kin, from errno: says what forbids it and what else to try. */
bool target_explain_denial(const struct target *target, struct error *err);

#endif
