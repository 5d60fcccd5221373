/*
 * Addresses are cut into segments at every mapping's ends. Each has a pile of the mappings that
 * have covered it, newest on top.
 */
#include "lib/perfdata/space.h"

#include <string.h>

#define NO_LAYER UINT32_MAX

/* It reaches to the start of the next. */
struct perf_segment {
	uint64_t start;
	uint32_t top;
};

struct perf_layer {
	struct perf_mapping *mapping;
	uint32_t below;
};

void perf_space_deinit(struct perf_space *space)
{
	vec_deinit(&space->segments);
	vec_deinit(&space->layers);
}

/* How many segments start at or below the address. */
static size_t rank(const struct perf_space *space, uint64_t address)
{
	size_t low = 0, high = space->segments.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (space->segments.items[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool cut_at(struct perf_space *space, uint64_t address)
{
	size_t at = rank(space, address);
	struct perf_segment *segments;

	if (at && space->segments.items[at - 1].start == address)
		return true;
	if (!vec_reserve(&space->segments, space->segments.count + 1))
		return false;
	segments = space->segments.items;
	memmove(segments + at + 1, segments + at,
		(space->segments.count++ - at) * sizeof(*segments));
	segments[at] = (struct perf_segment){ address, at ? segments[at - 1].top : NO_LAYER };
	return true;
}

/* The kernel reports a mapping again at each mprotect(), which a JIT may call all the time. */
static bool is_repeat(const struct perf_mapping *old, const struct perf_mapping *new)
{
	if (old->anonymous || new->anonymous)
		return old->anonymous == new->anonymous;
	return old->path == new->path &&
	       old->inode == new->inode &&build_id_equal(&old->build_id, &new->build_id) &&
	       old->start - old->file_offset == new->start - new->file_offset;
}

bool perf_space_add(struct perf_space *space, struct perf_mapping *mapping)
{
	if (!cut_at(space, mapping->start) || !cut_at(space, mapping->end))
		return false;
	for (struct perf_segment *segment = space->segments.items + rank(space, mapping->start) - 1;
	     segment->start < mapping->end; segment++) {
		if (segment->top != NO_LAYER &&
		    is_repeat(space->layers.items[segment->top].mapping, mapping))
			continue;
		if (space->layers.count == NO_LAYER ||
		    !vec_push(&space->layers, (struct perf_layer){ mapping, segment->top }))
			return false;
		segment->top = (uint32_t)space->layers.count - 1;
	}
	return true;
}

struct perf_mapping *perf_space_find(const struct perf_space *space, uint64_t address,
				     uint64_t time, struct perf_period *period)
{
	size_t at = rank(space, address);

	for (uint32_t layer = at ? space->segments.items[at - 1].top : NO_LAYER; layer != NO_LAYER;
	     layer = space->layers.items[layer].below) {
		struct perf_mapping *mapping = space->layers.items[layer].mapping;

		if (mapping->time <= time) {
			period->from = MAX(period->from, mapping->time);
			return mapping;
		}
		period->until = MIN(period->until, mapping->time);
	}
	return NULL;
}

struct perf_mapping *perf_space_next(const struct perf_space *space, size_t *at)
{
	return *at < space->layers.count ? space->layers.items[(*at)++].mapping : NULL;
}
