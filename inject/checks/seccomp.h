/* A seccomp filter may kill the target for a system call that we make it do. So we ask it first. */
#ifndef PERFMAP_INJECT_CHECKS_SECCOMP_H
#define PERFMAP_INJECT_CHECKS_SECCOMP_H

#include "inject/checks/target.h"

/*
 * Fails if the target's filters forbid what the agent needs, or cannot be read and the user has not
 * vouched for them. Where they forbid only a fork, notes that in the target. `tid` is a thread that
 * we have stopped, or 0, with which nothing can be read.
 */
bool seccomp_check(struct target *target, pid_t tid, struct error *err);

#endif
