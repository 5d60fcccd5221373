#ifndef PERFMAP_RECORD_CGROUP_H
#define PERFMAP_RECORD_CGROUP_H

#include "lib/proc/process.h"

/* Adds every process that is in the cgroup of `member` or in one below it. */
bool cgroup_members(pid_t member, struct pids *out, struct error *err);

#endif
