/* Hashing, and a table from one 64-bit number to another. */
#ifndef PERFMAP_BASE_HASH_H
#define PERFMAP_BASE_HASH_H

#include "lib/base/span.h"

/* Folds a 128-bit product, so that every bit of the key reaches the low bits. */
static inline uint64_t hash_u64(uint64_t key)
{
	__uint128_t product = (__uint128_t)(key ^ 0x2d358dccaa6c78a5) * 0x9e3779b97f4a7c15;

	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

uint64_t hash_bytes(struct span bytes);

struct u64map_slot {
	uint64_t key; /* 0 in a free slot */
	uint64_t value;
};

/* All zeroes is an empty table. Any key will do. Pointers to values last until the next change. */
struct u64map {
	struct u64map_slot *slots;
	size_t capacity; /* a power of two */
	size_t count;
	bool has_zero; /* the key 0 lives here */
	uint64_t zero_value;
};

void u64map_deinit(struct u64map *map);

/* The key's slot, or the free one where it would go. The table must have slots. */
static inline struct u64map_slot *u64map_probe(const struct u64map *map, uint64_t key)
{
	size_t mask = map->capacity - 1, i = hash_u64(key) & mask;

	while (map->slots[i].key && map->slots[i].key != key)
		i = (i + 1) & mask;
	return &map->slots[i];
}

/* The key's value, or NULL. */
static inline uint64_t *u64map_find(const struct u64map *map, uint64_t key)
{
	struct u64map_slot *slot;

	if (unlikely(!key))
		return map->has_zero ? (uint64_t *)&map->zero_value : NULL;
	if (unlikely(!map->capacity))
		return NULL;
	slot = u64map_probe(map, key);
	return slot->key ? &slot->value : NULL;
}

/* The key's value, which is 0 if the key is new. NULL when memory runs out. */
uint64_t *u64map_entry(struct u64map *map, uint64_t key);

/* False when memory runs out. */
bool u64map_set(struct u64map *map, uint64_t key, uint64_t value);

/* For a table that is only a cache: it is emptied when it has grown large. */
void u64map_cache(struct u64map *map, uint64_t key, uint64_t value);

/* Says whether the key was there. */
bool u64map_remove(struct u64map *map, uint64_t key);

/* `for (size_t at = 0; u64map_next(map, &at, &slot);)` visits every entry, in no order. */
bool u64map_next(const struct u64map *map, size_t *at, struct u64map_slot *out);

#endif
