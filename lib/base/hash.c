#include "lib/base/hash.h"

#define MAX_CACHED 65536U

uint64_t hash_bytes(struct span bytes)
{
	uint64_t hash = hash_u64(bytes.size), word;

	for (; bytes.size >= sizeof(word); span_advance(&bytes, sizeof(word))) {
		memcpy(&word, bytes.data, sizeof(word));
		hash = hash_u64(hash ^ word);
	}
	word = 0;
	if (bytes.size)
		memcpy(&word, bytes.data, bytes.size);
	return hash_u64(hash ^ word);
}

void u64map_deinit(struct u64map *map)
{
	free(map->slots);
	*map = (struct u64map){ 0 };
}

static bool grow(struct u64map *map)
{
	struct u64map bigger = *map;

	bigger.capacity = map->capacity ? map->capacity * 2 : 16;
	bigger.slots = calloc(bigger.capacity, sizeof(*bigger.slots));
	if (!bigger.slots)
		return false;
	for (size_t i = 0; i < map->capacity; i++)
		if (map->slots[i].key)
			*u64map_probe(&bigger, map->slots[i].key) = map->slots[i];
	free(map->slots);
	*map = bigger;
	return true;
}

uint64_t *u64map_entry(struct u64map *map, uint64_t key)
{
	struct u64map_slot *slot;

	if (!key) {
		map->count += !map->has_zero;
		map->has_zero = true;
		return &map->zero_value;
	}
	if (map->count >= map->capacity / 8 * 5 && !grow(map))
		return NULL;
	slot = u64map_probe(map, key);
	if (!slot->key) {
		*slot = (struct u64map_slot){ key, 0 };
		map->count++;
	}
	return &slot->value;
}

bool u64map_set(struct u64map *map, uint64_t key, uint64_t value)
{
	uint64_t *entry = u64map_entry(map, key);

	if (entry)
		*entry = value;
	return entry != NULL;
}

void u64map_cache(struct u64map *map, uint64_t key, uint64_t value)
{
	if (map->count >= MAX_CACHED)
		u64map_deinit(map);
	u64map_set(map, key, value);
}

/* Later entries of the run move back into the hole, so that no tombstone is needed. */
static void close_hole(struct u64map *map, size_t hole)
{
	size_t mask = map->capacity - 1;

	for (size_t i = (hole + 1) & mask; map->slots[i].key; i = (i + 1) & mask) {
		size_t home = hash_u64(map->slots[i].key) & mask;

		if (((i - home) & mask) >= ((i - hole) & mask)) {
			map->slots[hole] = map->slots[i];
			hole = i;
		}
	}
	map->slots[hole].key = 0;
}

bool u64map_remove(struct u64map *map, uint64_t key)
{
	if (!u64map_find(map, key))
		return false;
	if (key) {
		close_hole(map, (size_t)(u64map_probe(map, key) - map->slots));
	} else {
		map->has_zero = false;
		map->zero_value = 0;
	}
	map->count--;
	return true;
}

bool u64map_next(const struct u64map *map, size_t *at, struct u64map_slot *out)
{
	while (*at < map->capacity) {
		*out = map->slots[(*at)++];
		if (out->key)
			return true;
	}
	*out = (struct u64map_slot){ 0, map->zero_value };
	return (*at)++ == map->capacity && map->has_zero;
}
