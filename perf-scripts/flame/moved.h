/*
 * A function's name holds its line, so an edit renames all the functions below it in the file.
 * This finds out which name of the later profile is the same function as one of the earlier.
 */
#ifndef PERFMAP_FLAME_MOVED_H
#define PERFMAP_FLAME_MOVED_H

#include "perf-scripts/flame/flame.h"

/*
 * `successors` has an entry for each name, which starts as its own number. That of a function which
 * moved becomes the later name's. False when memory runs out.
 */
bool moved_pair(const struct flame *flame, uint32_t *successors);

#endif
