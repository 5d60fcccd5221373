/* The distinct stacks of one profile, or of two that are compared, each with its counts. */
#ifndef PERFMAP_FLAME_PROFILE_H
#define PERFMAP_FLAME_PROFILE_H

#include "lib/base/error.h"
#include "lib/base/strset.h"
#include "lib/base/text.h"

/* Over all distinct stacks. A browser needs four bytes for each, in one array. */
#define PROFILE_FRAME_LIMIT 100000000
/* Far beyond what perf can record, and far below the height at which browsers stop scrolling. */
#define PROFILE_DEPTH_LIMIT 500000

enum side {
	SIDE_AFTER, /* the only one, unless two are compared */
	SIDE_BEFORE,
	SIDE_COUNT,
};

/* Where a side's counts came from. */
struct source {
	const char *path;   /* NULL for standard input */
	struct text unit;   /* empty for samples */
	struct text weight; /* what was weighed, in its producer's words */
	double total;
	uint64_t skipped;	 /* lines that were not stacks */
	struct error first_skip; /* why the first of them was not */
};

struct counts {
	double of[SIDE_COUNT];
};

/* All zeroes is an empty profile. */
struct profile {
	struct strset names;
	struct strset stacks;	   /* arrays of names' numbers, root first */
	VEC(struct counts) counts; /* by stack */
	size_t frame_count;	   /* in all of `stacks` */
	struct source sources[SIDE_COUNT];
	bool compares;
	VEC(uint32_t) frames; /* of the stack that is being added */
};

void profile_deinit(struct profile *profile);

/* `stack` has ";" between its frames. */
bool profile_add(struct profile *profile, struct span stack, struct counts counts,
		 struct error *err);

static inline const uint32_t *profile_frames(const struct profile *profile, uint32_t stack,
					     size_t *depth)
{
	struct span bytes = strset_get(&profile->stacks, stack);

	*depth = bytes.size / sizeof(uint32_t);
	return (const uint32_t *)(const void *)bytes.data;
}

#endif
