/* What a process maps, from /proc/PID/maps or a saved copy. */
#ifndef PERFMAP_PROC_MAPS_H
#define PERFMAP_PROC_MAPS_H

#include "lib/proc/process.h"

struct mapping {
	uint64_t start, end;
	uint64_t offset; /* in the file */
	dev_t device;
	uint64_t inode; /* 0 if it is anonymous */
	bool readable, writable, executable, shared;
	bool deleted;	  /* the path no longer leads to this file */
	const char *path; /* without " (deleted)"; "" or "[heap]" and the like if anonymous */
};

/* By address. All zeroes is an empty list. */
struct mappings {
	struct mapping *items;
	size_t count;
	size_t capacity;
	struct text source; /* which the paths point into */
};

/* Replaces the list. */
bool mappings_read(struct mappings *mappings, const struct process *process, struct error *err);
/* Makes the list from `mappings->source`, which the caller has filled. `name` is for errors. */
bool mappings_parse(struct mappings *mappings, const char *name, struct error *err);
void mappings_deinit(struct mappings *mappings);

const struct mapping *mappings_find(const struct mappings *mappings, uint64_t address);

/* Opens for reading the very file that is mapped, even if it was replaced since. -1 on failure. */
int mapping_open(const struct process *process, const struct mapping *mapping, struct error *err);

#endif
