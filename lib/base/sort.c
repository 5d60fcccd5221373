#include "lib/base/sort.h"

#include <string.h>

#define DIGIT_BITS 11
#define DIGITS (1U << DIGIT_BITS)

static void sort_by_digit(const struct keyed *from, struct keyed *to, size_t count,
			  unsigned int shift)
{
	size_t next[DIGITS + 1] = { 0 };

	for (size_t i = 0; i < count; i++)
		next[(from[i].key >> shift) % DIGITS + 1]++;
	for (size_t digit = 1; digit < DIGITS; digit++)
		next[digit] += next[digit - 1];
	for (size_t i = 0; i < count; i++)
		to[next[(from[i].key >> shift) % DIGITS]++] = from[i];
}

bool sort_keyed(struct keyed *items, size_t count)
{
	AUTO_FREE struct keyed *spare = NULL;
	struct keyed *from = items;
	uint64_t varying = 0;
	bool sorted = true;

	for (size_t i = 1; i < count; i++) {
		varying |= items[i].key ^ items[0].key;
		sorted &= items[i - 1].key <= items[i].key;
	}
	if (sorted)
		return true;
	spare = calloc(count, sizeof(*spare));
	if (!spare)
		return false;
	for (unsigned int shift = 0; shift < 64; shift += DIGIT_BITS) {
		struct keyed *to = from == items ? spare : items;

		if ((varying >> shift) % DIGITS == 0)
			continue;
		sort_by_digit(from, to, count, shift);
		from = to;
	}
	if (from != items)
		memcpy(items, from, count * sizeof(*items));
	return true;
}
