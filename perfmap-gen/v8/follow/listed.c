#include "perfmap-gen/v8/follow/listed.h"

#include <search.h>

/* No two in the tree overlap, so one that overlaps a key can count as equal to it. */
static int compare_ranges(const void *left, const void *right)
{
	const struct listed *a = left, *b = right;

	return a->start + a->size <= b->start ? -1 : b->start + b->size <= a->start;
}

void listing_deinit(struct listing *listing)
{
	tdestroy(listing->tree, free);
	*listing = (struct listing){ 0 };
}

static struct listed *find_touching(const struct listing *listing, uint64_t start, uint32_t size)
{
	const struct listed key = { .start = start, .size = size };
	struct listed *const *node = tfind(&key, &listing->tree, compare_ranges);

	return node ? *node : NULL;
}

struct listed *listing_find(const struct listing *listing, uint64_t address)
{
	return find_touching(listing, address, 1);
}

void listing_remove(struct listing *listing, uint64_t start, uint32_t size)
{
	struct listed *old;

	while ((old = find_touching(listing, start, size))) {
		tdelete(old, &listing->tree, compare_ranges);
		free(old);
		listing->count--;
	}
}

bool listing_add(struct listing *listing, const struct listed *code)
{
	struct listed *copy;

	if (!code->size || code->start > UINT64_MAX - code->size)
		return false;
	listing_remove(listing, code->start, code->size);
	copy = malloc(sizeof(*copy));
	if (!copy)
		return false;
	*copy = *code;
	if (!tsearch(copy, &listing->tree, compare_ranges)) {
		free(copy);
		return false;
	}
	listing->count++;
	return true;
}
