/* The map that perf reads for a process, which that process may be writing at this moment. */
#ifndef PERFMAP_MERGE_INSTALL_H
#define PERFMAP_MERGE_INSTALL_H

#include "lib/map/place.h"
#include "lib/proc/writer.h"
#include "perf-scripts/merge/merger.h"

struct installed_map {
	struct process process;
	struct place place;
	int fd; /* -1 if there is no map yet */
	enum writer writer;
	size_t whole;	/* the size of the whole lines that were read */
	size_t entries; /* how many of the merger's entries came from them */
};

/* Reads what is there into the merger, which must be empty so that other maps count as later. */
bool installed_map_open(struct installed_map *map, pid_t pid, struct merger *merger,
			struct error *err);
/* Safe on all zeroes. */
void installed_map_close(struct installed_map *map);

/* Whether an input is this very file. */
bool installed_map_is(const struct installed_map *map, int fd);

/* Writes the sealed merger's result, without disturbing a live writer. */
bool installed_map_update(struct installed_map *map, struct merger *merger, struct error *err);

#endif
