/* A set of small numbers that finds the greatest member below a number in a few steps. */
#ifndef PERFMAP_BASE_BITSET_H
#define PERFMAP_BASE_BITSET_H

#include "lib/base/compiler.h"

#define BITSET_LEVELS 6

/* A bit of one level says that a word of the level below is not zero. */
struct bitset {
	uint64_t *levels[BITSET_LEVELS];
};

/* Holds the numbers below `size`. False when memory runs out. */
bool bitset_init(struct bitset *set, uint32_t size);
void bitset_deinit(struct bitset *set);

void bitset_add(struct bitset *set, uint32_t number);
void bitset_remove(struct bitset *set, uint32_t number);
/* `bound` is at most the set's size. False if no member is below it. */
bool bitset_below(const struct bitset *set, uint32_t bound, uint32_t *member);

#endif
