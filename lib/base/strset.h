/*
 * Interned byte strings, numbered from 0 in the order in which they were first seen. They may hold
 * any bytes, so this also gives numbers to stacks and other compound keys. All zeroes is an empty
 * set.
 */
#ifndef PERFMAP_BASE_STRSET_H
#define PERFMAP_BASE_STRSET_H

#include "lib/base/hash.h"
#include "lib/base/vec.h"

struct strset {
	VEC(struct span) strings;
	struct u64map by_hash;
	VEC(char *) blocks;
	size_t room; /* at the front of the newest block, which fills backwards */
};

void strset_deinit(struct strset *set);

/* False when memory runs out. The string is new if `*id` is what strset_count() was before. */
bool strset_intern(struct strset *set, struct span string, uint32_t *id);

bool strset_find(const struct strset *set, struct span string, uint32_t *id);

/* The copy is 8-byte aligned, has a NUL after it, and never moves. */
static inline struct span strset_get(const struct strset *set, uint32_t id)
{
	return set->strings.items[id];
}

static inline uint32_t strset_count(const struct strset *set)
{
	return (uint32_t)set->strings.count;
}

#endif
