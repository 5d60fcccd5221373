#include "lib/base/bitset.h"

bool bitset_init(struct bitset *set, uint32_t size)
{
	bool ok = true;

	for (int level = 0; level < BITSET_LEVELS; level++) {
		size /= 64;
		set->levels[level] = calloc((size_t)size + 1, sizeof(uint64_t));
		ok &= set->levels[level] != NULL;
	}
	return ok;
}

void bitset_deinit(struct bitset *set)
{
	for (int level = 0; level < BITSET_LEVELS; level++)
		free(set->levels[level]);
}

static uint64_t bit_of(uint32_t number)
{
	return (uint64_t)1 << number % 64;
}

static uint32_t highest_bit(uint64_t word)
{
	return 63 - (uint32_t)__builtin_clzll(word);
}

void bitset_add(struct bitset *set, uint32_t number)
{
	for (int level = 0; level < BITSET_LEVELS; level++, number /= 64)
		set->levels[level][number / 64] |= bit_of(number);
}

void bitset_remove(struct bitset *set, uint32_t number)
{
	for (int level = 0; level < BITSET_LEVELS; level++, number /= 64) {
		set->levels[level][number / 64] &= ~bit_of(number);
		if (set->levels[level][number / 64])
			return;
	}
}

bool bitset_below(const struct bitset *set, uint32_t bound, uint32_t *member)
{
	for (int level = 0; level < BITSET_LEVELS; level++, bound /= 64) {
		uint64_t lower = set->levels[level][bound / 64] & (bit_of(bound) - 1);

		if (!lower)
			continue;
		*member = bound / 64 * 64 + highest_bit(lower);
		while (level--)
			*member = *member * 64 + highest_bit(set->levels[level][*member]);
		return true;
	}
	return false;
}
