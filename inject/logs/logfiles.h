/* A target's journal and map, opened by us so that the agent needs no path and no rights. */
#ifndef PERFMAP_INJECT_LOGS_LOGFILES_H
#define PERFMAP_INJECT_LOGS_LOGFILES_H

#include "inject/checks/target.h"
#include "inject/logs/old_map.h"
#include "lib/map/place.h"

struct logfile {
	struct place place;
	int fd;
};

/* Starts as LOGFILES_CLOSED. */
struct logfiles {
	struct logfile journal;
	struct logfile map; /* its descriptor is -1 if there is no place for it */
	struct old_map old_map;
	uint64_t size_limit;
};

#define LOGFILE_CLOSED                       \
	{                                    \
		.place.folder = -1, .fd = -1 \
	}
#define LOGFILES_CLOSED ((struct logfiles){ .journal = LOGFILE_CLOSED, .map = LOGFILE_CLOSED })

/*
 * A journal of this process from before is added to, and leftovers of an earlier owner of its PID
 * are dropped. With `by_path` both are files that the target can open by itself, in its own /tmp.
 */
bool logfiles_open(struct logfiles *logs, const struct target *target, bool by_path,
		   struct error *err);
void logfiles_close(struct logfiles *logs);

/* What its logs take now, for a process whose agent is not at work. */
uint64_t logfiles_size(const struct target *target);

#endif
