/*
 * The entries of maps, and which of them no later one touches. A timeline answers that too, but a
 * map has no time, and this takes a third of the memory and of the work.
 */
#ifndef PERFMAP_MERGE_ENTRIES_H
#define PERFMAP_MERGE_ENTRIES_H

#include "lib/base/sort.h"
#include "lib/base/text.h"
#include "lib/base/vec.h"
#include "lib/map/timeline.h"

/* All zeroes is an empty list. */
struct entries {
	VEC(struct entry) all; /* in the order in which they were added */
	struct text names;
	VEC(struct keyed) survivors; /* once sealed: their starts and numbers, by address */
};

void entries_deinit(struct entries *entries);

/* Copies the range, which may not wrap around, and the name. False when memory runs out. */
bool entries_add(struct entries *entries, const struct code *code);
bool entries_seal(struct entries *entries);

/* The survivor at this place in the order of addresses. Its number says when it was added. */
struct code entries_survivor(const struct entries *entries, size_t place, size_t *number);

#endif
