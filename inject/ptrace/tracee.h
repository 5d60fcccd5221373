/*
 * One thread of the target under ptrace, and calls made on it. If we are killed at any instant the
 * kernel lets the thread go, and it finishes the call, cleans up and resumes its own work.
 */
#ifndef PERFMAP_INJECT_PTRACE_TRACEE_H
#define PERFMAP_INJECT_PTRACE_TRACEE_H

#include "inject/checks/target.h"

#include <signal.h>

/* All zeroes holds nothing. */
struct tracee {
	const struct target *target;
	pid_t tid;
	bool stopped;
	int signal; /* one that it was about to take, and gets when it resumes */
};

enum tracee_stop {
	TRACEE_FAILED,
	TRACEE_AT_SYSCALL,
	TRACEE_INTERRUPTED,
	TRACEE_DISTURBED
};

/*
 * Stops a thread that is waiting for events and is not the main one: it holds no lock, and no
 * request is served by it. On any other, dlopen() could wait for a lock that the thread itself
 * holds.
 */
bool tracee_seize_parked(struct tracee *tracee, struct target *target, struct error *err);

void tracee_release(struct tracee *tracee);

/* Lets it run to its next entry to, or exit from, a system call. */
bool tracee_step(struct tracee *tracee, struct error *err);

/* Says whether the thread has died while we held it. If so, errno is ESRCH. */
bool tracee_is_dead(const struct tracee *tracee);

/* For a ptrace() or process_vm_writev() that has failed, from errno. */
bool tracee_lost(const struct tracee *tracee, struct error *err);

#endif
