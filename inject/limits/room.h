/*
 * What a process has left before it runs into a limit. The injector measures it before it acts, and
 * the agent, which may see less of the cgroup tree, while it logs.
 */
#ifndef PERFMAP_INJECT_LIMITS_ROOM_H
#define PERFMAP_INJECT_LIMITS_ROOM_H

#include "lib/base/compiler.h"

#define UNLIMITED UINT64_MAX

/* What could not be read counts as UNLIMITED. */
struct room {
	uint64_t cgroup_memory;
	uint64_t machine_memory;
	uint64_t address_space; /* under RLIMIT_AS and RLIMIT_DATA */
	uint64_t pids;
	uint64_t resident; /* its anonymous memory, which a fork may come to copy */
	bool all_seen;
};

/* `process` is a descriptor of /proc/PID. */
struct room room_measure(int process);

static inline uint64_t room_memory(const struct room *room)
{
	return MIN(room->cgroup_memory, room->machine_memory);
}

/* How much it can still map and then use. */
static inline uint64_t room_to_grow(const struct room *room)
{
	return MIN(room_memory(room), room->address_space);
}

/* Why a fork of the process might run into a limit, or NULL if there is known to be room. */
const char *room_reason_not_to_fork(const struct room *room);

#endif
