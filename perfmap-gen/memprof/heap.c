#include "perfmap-gen/memprof/heap.h"

#define SITE_MASK ((1u << SITE_BITS) - 1)

_Static_assert(SITE_BITS + BLOCK_SIZE_BITS <= 64, "a block's size and owner share a word");
_Static_assert((int)SOURCE_INTERNAL == (int)SITE_INTERNAL && (int)SOURCE_TRACE == (int)SITE_TRACE,
	       "an event's source is its site's kind");

void heap_deinit(struct heap *heap)
{
	vec_deinit(&heap->accounts);
	u64map_deinit(&heap->blocks);
	u64map_deinit(&heap->links);
}

static bool release(struct heap *heap, const struct event *event, uint32_t site)
{
	const uint64_t *block = u64map_find(&heap->blocks, event->old_address);
	struct account *owner;
	uint64_t link;

	/* It is older than the profile. */
	if (!block)
		return true;
	owner = &heap->accounts.items[*block & SITE_MASK];
	link = ((uint64_t)event->kind << SITE_BITS | site) << SITE_BITS | (*block & SITE_MASK);
	u64map_remove(&heap->blocks, event->old_address);
	if (likely(owner->last_link == link))
		return true;
	owner->last_link = link;
	return u64map_entry(&heap->links, link);
}

static bool obtain(struct heap *heap, const struct event *event, uint32_t site)
{
	heap->accounts.items[site].blocks++;
	heap->accounts.items[site].bytes += event->new_size;
	return u64map_set(&heap->blocks, event->new_address, event->new_size << SITE_BITS | site);
}

static bool replay(struct heap *heap, const struct event *event, uint32_t site)
{
	struct activity *activity;

	if (unlikely(site == heap->accounts.count) &&
	    !vec_push(&heap->accounts, (struct account){ 0 }))
		return false;
	activity = &heap->accounts.items[site].by_kind[event->kind - 1];
	activity->events++;
	activity->obtained += event->new_size;
	activity->released += event->old_size;
	if (event->kind == EVENT_FREE)
		return release(heap, event, site);
	/* A request that was refused leaves the heap as it was. */
	if (unlikely(!event->new_address))
		return true;
	return (event->kind == EVENT_ALLOC || release(heap, event, site)) &&
	       obtain(heap, event, site);
}

bool heap_replay(struct heap *heap, const struct event_batch *batch, struct error *err)
{
	struct symtab *symtab = heap->sites->symtab;

	for (const struct event *event = batch->events; event < batch->events + batch->count;
	     event++) {
		uint32_t site;

		if (!sites_find(heap->sites, (enum site_kind)event->source, event->owner,
				event->detail, &site, err))
			return false;
		if (!replay(heap, event, site))
			return error_nomem(err);
		if (event->kind == EVENT_FREE)
			symtab_release(symtab, event->old_address);
	}
	return true;
}

void heap_settle(struct heap *heap)
{
	struct u64map_slot block;

	for (size_t at = 0; u64map_next(&heap->blocks, &at, &block);) {
		struct account *owner = &heap->accounts.items[block.value & SITE_MASK];

		owner->live_blocks++;
		owner->live_bytes += block.value >> SITE_BITS;
	}
	u64map_deinit(&heap->blocks);
}

bool heap_next_link(const struct heap *heap, size_t *at, struct link *link)
{
	struct u64map_slot slot;

	if (!u64map_next(&heap->links, at, &slot))
		return false;
	*link = (struct link){
		.kind = (enum event_kind)(slot.key >> 2 * SITE_BITS),
		.site = slot.key >> SITE_BITS & SITE_MASK,
		.owner = slot.key & SITE_MASK,
	};
	return true;
}
