/* The members of a cgroup and of all cgroups below it. Each function adds them to `out`. */
#ifndef PERFMAP_RECORD_CGROUP_H
#define PERFMAP_RECORD_CGROUP_H

#include "lib/proc/process.h"

/* `groups` is the text of a member's /proc/PID/cgroup. Fails with EINVAL for the root cgroup. */
bool cgroup_members_like(struct span groups, struct pids *out, struct error *err);

/*
 * `path` is the cgroup's folder, or its path as /proc/PID/cgroup shows it, and may hold the
 * shell's wildcards. Fails with ENOENT if there is no such cgroup.
 */
bool cgroup_members_at(const char *path, struct pids *out, struct error *err);

/* A systemd unit's, with ".service" implied. Fails with ENOENT if it is not running. */
bool cgroup_members_of_unit(const char *unit, struct pids *out, struct error *err);

#endif
