/* Adds the stacks of recordings to a flame, and keeps their samples for the timeline. */
#ifndef PERFMAP_FLAME_RECORDING_H
#define PERFMAP_FLAME_RECORDING_H

#include "lib/profile/stalls.h"
#include "perf-scripts/flame/flame.h"

/* All zeroes is an empty one. The arrays give the flame's numbers for the profile's. */
struct recording {
	struct profile profile;
	struct stalls stalls;
	uint32_t *stacks;
	uint32_t *names; /* by function */
	uint32_t *sites; /* by frame; NO_SITE if it has no line */
};

#define NO_SITE UINT32_MAX

void recording_deinit(struct recording *recording);

/* Whether the path is a recording or a folder of them. A pipe cannot be looked into, and is not. */
bool recording_is_at(const char *path);

/* Prints any error, and returns an exit status as profile_read() does. */
int recording_read(struct recording *recording, const struct query *query, struct flame *flame,
		   enum side side);

#endif
