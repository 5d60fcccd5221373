/*
 * Searches a process's heaps for what look like main threads and prototypes. That is ten times as
 * fast as following the collector's list, and cannot be led astray by a list that changes.
 */
#ifndef PERFMAP_LUAJIT_DISCOVER_SIGHTINGS_H
#define PERFMAP_LUAJIT_DISCOVER_SIGHTINGS_H

#include "lib/remote/scan.h"

struct sighting {
	uint64_t address;
	uint32_t size; /* of a prototype, if it could be told */
	bool gc64;
};

struct sightings {
	VEC(struct sighting) threads; /* the caller empties this as it goes */
	VEC(struct sighting) protos;
};

/* Searches bytes that were read from `address`. Both are aligned to eight. */
void sightings_add(void *sightings, const uint8_t *bytes, size_t size, uint64_t address);
void sightings_deinit(struct sightings *found);

#endif
