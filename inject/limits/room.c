#include "inject/limits/room.h"

#include "inject/limits/cgroup.h"
#include "inject/limits/kernel_file.h"

#include <fcntl.h>

/* For the child's own allocations, and for the target's growth while the child lives. */
#define SPARE_MEMORY (96 * MIB)
/* For the queue through which the child lists, and again for the target's growth. */
#define SPARE_ADDRESS_SPACE (64 * MIB)
/* The child, our thread, and some that the target may be about to make. */
#define SPARE_PIDS 8

static bool find_free(int process, const char *controller,
		      bool (*measure)(struct cgroup *, uint64_t *), uint64_t *left)
{
	CLEANUP(cgroup_deinit) struct cgroup group = { 0 };
	enum cgroup_search result = cgroup_find(&group, process, controller);

	*left = UNLIMITED;
	return result == CGROUP_NO_CONTROLLER || (result == CGROUP_FOUND && measure(&group, left));
}

static uint64_t read_kib(int folder, const char *path, const char *key)
{
	uint64_t kib = kernel_file_number(folder, path, key, UNLIMITED);

	return kib > UNLIMITED / KIB ? UNLIMITED : kib * KIB;
}

static uint64_t left_under_rlimit(int process, const char *limit_key, const char *usage_key)
{
	uint64_t limit = kernel_file_number(process, "limits", limit_key, UNLIMITED), used;

	if (limit == UNLIMITED)
		return UNLIMITED;
	used = read_kib(process, "status", usage_key);
	return limit - MIN(limit, used);
}

struct room room_measure(int process)
{
	const uint64_t mappable = left_under_rlimit(process, "Max address space", "VmSize:");
	const uint64_t writable = left_under_rlimit(process, "Max data size", "VmData:");
	struct room room = { .machine_memory = read_kib(AT_FDCWD, "/proc/meminfo", "MemAvailable:"),
			     .address_space = MIN(mappable, writable),
			     .resident = read_kib(process, "status", "RssAnon:") };

	room.all_seen = room.machine_memory != UNLIMITED && room.resident != UNLIMITED;
	room.all_seen &= find_free(process, "memory", cgroup_free_memory, &room.cgroup_memory);
	room.all_seen &= find_free(process, "pids", cgroup_free_pids, &room.pids);
	return room;
}

const char *room_reason_not_to_fork(const struct room *room)
{
	if (!room->all_seen)
		return "its cgroup's limits cannot all be seen from here";
	/* At worst every page is written to while the child lives, and so copied. */
	if (room->cgroup_memory < room->resident + SPARE_MEMORY)
		return "its cgroup has too little memory left for a copy";
	if (room->machine_memory < room->resident + SPARE_MEMORY)
		return "the machine has too little memory left for a copy";
	if (room->address_space < SPARE_ADDRESS_SPACE)
		return "it has too little address space left";
	if (room->pids < SPARE_PIDS)
		return "its cgroup has too few PIDs left";
	return NULL;
}
