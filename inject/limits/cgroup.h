/* What a process's control groups say, in version 1, version 2 or a mix of both. */
#ifndef PERFMAP_INJECT_LIMITS_CGROUP_H
#define PERFMAP_INJECT_LIMITS_CGROUP_H

#include "lib/base/text.h"

/* A group's folder, below where its hierarchy is mounted. */
struct cgroup {
	struct text path;
	size_t mount_size; /* of the part of `path` that is the mount point */
	bool unified;	   /* version 2 */
};

enum cgroup_search {
	CGROUP_FOUND,
	CGROUP_NO_CONTROLLER,
	CGROUP_OUT_OF_SIGHT
};

/* `membership` is the text of /proc/PID/cgroup, and `mounts` that of our own mountinfo. */
enum cgroup_search cgroup_locate(struct cgroup *group, struct span membership, struct span mounts,
				 const char *controller);
/* The same for a descriptor of /proc/PID. */
enum cgroup_search cgroup_find(struct cgroup *group, int process, const char *controller);
void cgroup_deinit(struct cgroup *group);

/*
 * Gives what is left under the tightest limit of a group and its ancestors. Returns false if some
 * of them are hidden, in which case the figure is for the others.
 */
bool cgroup_free_memory(struct cgroup *group, uint64_t *bytes);
bool cgroup_free_pids(struct cgroup *group, uint64_t *count);

bool cgroup_is_frozen(int process);

#endif
