/*
 * Searches a process's heaps for what look like main threads and prototypes. That is ten times as
 * fast as following the collector's list, and cannot be led astray by a list that changes.
 */
#ifndef PERFMAP_LUAJIT_SCAN_H
#define PERFMAP_LUAJIT_SCAN_H

#include "perfmap-gen/luajit/remote.h"

struct sighting {
	uint64_t address;
	uint32_t size; /* of a prototype, if it could be told */
	bool gc64;
};

struct sightings {
	VEC(struct sighting) threads; /* the caller empties this as it goes */
	VEC(struct sighting) protos;
};

struct scan_range {
	uint64_t start;
	uint64_t end;
};

struct scan {
	VEC(struct scan_range) ranges; /* what is left, the next one last */
	struct sightings found;
	uint64_t bytes; /* read so far */
	uint8_t *buffer;
};

bool scan_init(struct scan *scan, const struct process *process, struct error *err);
/* Safe on all zeroes. */
void scan_deinit(struct scan *scan);

/* Searches a little more, and says whether anything is left. */
bool scan_step(struct scan *scan, struct remote *remote);

/* Searches bytes that were read from `address`. Both are aligned to eight. */
void sightings_add(struct sightings *found, const uint8_t *bytes, size_t size, uint64_t address);
void sightings_deinit(struct sightings *found);

#endif
