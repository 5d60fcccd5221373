/*
 * Source text for --source: the sampled lines of each function and their neighbours, as `Listing`
 * in page/model/profile.js. The profiled program chose the paths, so only files with the ending of
 * a script are read, whatever links lead to them.
 */
#ifndef PERFMAP_FLAME_LISTINGS_H
#define PERFMAP_FLAME_LISTINGS_H

#include "perf-scripts/flame/recording.h"
#include "perf-scripts/flame/trees.h"

struct listings {
	int root;		    /* all paths start at this folder; -1 takes them as they are */
	size_t missing;		    /* files that could not be read */
	struct error first_missing; /* why the first of them could not */
};

/* Writes the items of a JSON array. False when memory runs out. */
bool listings_write(FILE *out, struct listings *listings, const struct recording *recording,
		    const struct order *order);

#endif
