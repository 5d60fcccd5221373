#include "perfmap-gen/memprof/stream/repeated_symbols.h"

/* The rest of a larger table is parsed each time. */
#define TABLE_LIMIT (64 * MIB)

void repeats_deinit(struct repeats *repeats)
{
	text_deinit(&repeats->table);
	vec_deinit(&repeats->ends);
}

static size_t passed_bytes(const struct repeats *repeats)
{
	return repeats->passed ? repeats->ends.items[repeats->passed - 1] : 0;
}

static size_t common_prefix(const uint8_t *a, const uint8_t *b, size_t limit)
{
	size_t size = 0;

	for (size_t stride = 4096; stride; stride /= 16)
		while (limit - size >= stride && memcmp(a + size, b + size, stride) == 0)
			size += stride;
	return size;
}

/* How many records end at or before `offset`. */
static size_t records_within(const struct repeats *repeats, size_t offset)
{
	size_t low = repeats->passed, high = repeats->ends.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (repeats->ends.items[middle] <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool repeats_skip(struct repeats *repeats, struct cursor *in)
{
	const uint8_t *table = (const uint8_t *)text_string(&repeats->table);
	size_t start = passed_bytes(repeats);
	size_t limit = MIN(repeats->table.size - start, cursor_left(in));
	size_t same = common_prefix(table + start, in->at, limit);

	repeats->passed = records_within(repeats, start + same);
	in->at += passed_bytes(repeats) - start;
	return passed_bytes(repeats) > start;
}

void repeats_learn(struct repeats *repeats, struct span record)
{
	struct cursor again = cursor_over(record.data, record.size, 0);
	size_t start = passed_bytes(repeats);

	/* A record that straddled the end of the input's window is no change to the table. */
	if (repeats_skip(repeats, &again))
		return;
	repeats->ends.count = repeats->passed;
	text_truncate(&repeats->table, start);
	if (start + record.size > TABLE_LIMIT)
		return;
	text_add(&repeats->table, record);
	if (repeats->table.size > start && vec_push(&repeats->ends, (uint32_t)repeats->table.size))
		repeats->passed++;
}
