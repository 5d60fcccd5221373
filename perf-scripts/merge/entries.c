#include "perf-scripts/merge/entries.h"

/* In the order of addresses, nearly every entry and name is a miss in the processor's cache. */
#define PREFETCH_DISTANCE ((size_t)8)

struct entry {
	uint64_t start, size;
	size_t name_at;
	uint32_t name_size;
	bool evicted;
};

/* The numbers of the entries that the sweep has met and may still be inside, greatest first. */
struct heap {
	size_t *items;
	size_t count;
	size_t capacity;
};

void entries_deinit(struct entries *entries)
{
	vec_deinit(&entries->all);
	text_deinit(&entries->names);
	vec_deinit(&entries->survivors);
}

bool entries_add(struct entries *entries, const struct code *code)
{
	struct entry entry = { code->start, code->size, entries->names.size,
			       (uint32_t)code->name.size, false };

	text_add(&entries->names, code->name);
	return !entries->names.failed && vec_push(&entries->all, entry);
}

static bool heap_push(struct heap *heap, size_t number)
{
	size_t at = heap->count;

	if (!vec_push(heap, number))
		return false;
	for (; at && heap->items[(at - 1) / 2] < number; at = (at - 1) / 2)
		heap->items[at] = heap->items[(at - 1) / 2];
	heap->items[at] = number;
	return true;
}

static void heap_pop(struct heap *heap)
{
	size_t last = heap->items[--heap->count], at = 0;

	for (size_t child = 1; child < heap->count; at = child, child = 2 * child + 1) {
		child += child + 1 < heap->count && heap->items[child + 1] > heap->items[child];
		if (heap->items[child] < last)
			break;
		heap->items[at] = heap->items[child];
	}
	heap->items[at] = last;
}

/* A size of 0 covers the first byte, as in perf. */
static bool covers(const struct entry *entry, uint64_t address)
{
	return address - entry->start < MAX(entry->size, 1);
}

static const struct entry *entry_at(const struct entries *entries, size_t place)
{
	return &entries->all.items
			[entries->survivors.items[MIN(place, entries->survivors.count - 1)].index];
}

/*
 * The entries that cover one address all touch, so only the latest can be left. Each new start
 * therefore has one rival, and the earlier of the two is evicted.
 */
static bool sweep(struct entries *entries)
{
	AUTO_FREE struct heap open = { 0 };
	struct entry *all = entries->all.items;

	for (size_t place = 0; place < entries->survivors.count; place++) {
		struct keyed next = entries->survivors.items[place];

		__builtin_prefetch(entry_at(entries, place + PREFETCH_DISTANCE));
		while (open.count && !covers(&all[open.items[0]], next.key))
			heap_pop(&open);
		if (open.count)
			all[MIN(open.items[0], next.index)].evicted = true;
		if (!heap_push(&open, next.index))
			return false;
	}
	return true;
}

bool entries_seal(struct entries *entries)
{
	size_t count = entries->all.count, kept = 0;
	struct keyed *order;

	if (!vec_reserve(&entries->survivors, count))
		return false;
	order = entries->survivors.items;
	for (size_t i = 0; i < count; i++)
		order[i] = (struct keyed){ entries->all.items[i].start, i };
	entries->survivors.count = count;
	if (!sort_keyed(order, count) || !sweep(entries))
		return false;
	for (size_t place = 0; place < count; place++) {
		order[kept] = order[place];
		kept += !entries->all.items[order[place].index].evicted;
	}
	entries->survivors.count = kept;
	return true;
}

struct code entries_survivor(const struct entries *entries, size_t place, size_t *number)
{
	const struct entry *entry = entry_at(entries, place);
	const struct entry *soon = entry_at(entries, place + PREFETCH_DISTANCE);

	__builtin_prefetch(entry_at(entries, place + 2 * PREFETCH_DISTANCE));
	__builtin_prefetch(entries->names.data + soon->name_at);
	__builtin_prefetch(entries->names.data + soon->name_at + soon->name_size);
	*number = (size_t)(entry - entries->all.items);
	return (struct code){ entry->start, entry->size,
			      .name = { entries->names.data + entry->name_at, entry->name_size } };
}
