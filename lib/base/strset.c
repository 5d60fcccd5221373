#include "lib/base/strset.h"

#define BLOCK_SIZE (64 * KIB)

void strset_deinit(struct strset *set)
{
	vec_for_each(block, &set->blocks)
		free(*block);
	vec_deinit(&set->blocks);
	vec_deinit(&set->strings);
	u64map_deinit(&set->by_hash);
	set->room = 0;
}

/* Strings whose hashes collide take the following keys. Leaves the first free one in `*key`. */
static bool probe(const struct strset *set, struct span string, uint64_t *key, uint32_t *id)
{
	const uint64_t *found;

	for (*key = hash_bytes(string); (found = u64map_find(&set->by_hash, *key)); ++*key) {
		if (span_equal(set->strings.items[*found], string)) {
			*id = (uint32_t)*found;
			return true;
		}
	}
	return false;
}

static char *store(struct strset *set, struct span string)
{
	size_t size = (string.size + 8) & ~(size_t)7;
	char *copy;

	if (size > set->room) {
		size_t block_size = size > BLOCK_SIZE / 4 ? size : BLOCK_SIZE;
		char *block = vec_reserve(&set->blocks, set->blocks.count + 1) ? malloc(block_size)
									       : NULL;

		if (!block)
			return NULL;
		set->blocks.items[set->blocks.count++] = block;
		set->room = block_size;
	}
	set->room -= size;
	copy = set->blocks.items[set->blocks.count - 1] + set->room;
	if (string.size)
		memcpy(copy, string.data, string.size);
	copy[string.size] = '\0';
	return copy;
}

bool strset_intern(struct strset *set, struct span string, uint32_t *id)
{
	uint64_t key;

	if (probe(set, string, &key, id))
		return true;
	*id = strset_count(set);
	if (*id == UINT32_MAX || !vec_reserve(&set->strings, set->strings.count + 1))
		return false;
	string.data = store(set, string);
	return string.data && u64map_set(&set->by_hash, key, *id) &&
	       vec_push(&set->strings, string);
}

bool strset_find(const struct strset *set, struct span string, uint32_t *id)
{
	uint64_t key;

	return probe(set, string, &key, id);
}
