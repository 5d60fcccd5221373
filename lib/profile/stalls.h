/*
 * Stalls: stretches in which an event loop's thread did not return to its loop.
 *
 * Names cannot tell one long turn of the loop from many short ones in the same function. The
 * samples' turn marks can: they hash the stack's outer frames, which stay as they are for one turn.
 */
#ifndef PERFMAP_PROFILE_STALLS_H
#define PERFMAP_PROFILE_STALLS_H

#include "lib/base/clock.h"
#include "lib/profile/profile.h"

#define STALL_LENGTH_MIN (100 * NS_PER_MS)

struct stall {
	uint32_t thread;
	uint64_t start, length;
	struct profile_stack path; /* the application's frames that most of its samples have */
	uint32_t function;	   /* the innermost of those */
};

/* All zeroes is an empty list. */
struct stalls {
	VEC(struct stall) all; /* longest first */
	bool looked; /* some thread runs an event loop, and its samples can tell its stalls */
};

/* False when memory runs out. It adds stacks to the profile, as a view does. */
bool stalls_find(struct stalls *stalls, struct profile *profile);
void stalls_deinit(struct stalls *stalls);

#endif
