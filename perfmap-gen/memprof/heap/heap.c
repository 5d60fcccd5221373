#include "perfmap-gen/memprof/heap/heap.h"

#define PREFETCH_DISTANCE 16

#define SITE_MASK ((1u << SITE_BITS) - 1)

_Static_assert(SITE_BITS <= BLOCK_OWNER_BITS, "a block's owner is a site");
_Static_assert((int)SOURCE_INTERNAL == (int)SITE_INTERNAL && (int)SOURCE_TRACE == (int)SITE_TRACE,
	       "an event's source is its site's kind");

bool heap_init(struct heap *heap, struct sites *sites)
{
	*heap = (struct heap){ .sites = sites };
	return blocks_init(&heap->blocks);
}

void heap_deinit(struct heap *heap)
{
	vec_deinit(&heap->accounts);
	blocks_deinit(&heap->blocks);
	u64map_deinit(&heap->links);
}

static inline bool release(struct heap *heap, enum event_kind kind, uint64_t address, uint32_t site)
{
	uint32_t owner;
	uint64_t link;

	/* It is older than the profile. */
	if (!blocks_take(&heap->blocks, address, &owner))
		return true;
	link = ((uint64_t)kind << SITE_BITS | site) << SITE_BITS | owner;
	if (likely(heap->accounts.items[owner].last_link[kind - EVENT_FREE] == link))
		return true;
	heap->accounts.items[owner].last_link[kind - EVENT_FREE] = link;
	return u64map_entry(&heap->links, link);
}

static inline bool replay_free(struct heap *heap, const struct event *event, uint32_t site)
{
	struct activity *frees = &heap->accounts.items[site].by_kind[EVENT_FREE - 1];

	frees->events++;
	frees->released += event->old_size;
	symtab_release(heap->sites->symtab, event->old_address);
	return release(heap, EVENT_FREE, event->old_address, site);
}

static inline bool replay_request(struct heap *heap, const struct event *event, uint32_t site)
{
	struct account *account = &heap->accounts.items[site];
	struct activity *requests = &account->by_kind[event->kind - 1];

	requests->events++;
	requests->obtained += event->new_size;
	requests->released += event->old_size;
	/* One that was refused leaves the heap as it was. heap_settle() adds all requests. */
	if (unlikely(!event->new_address)) {
		account->blocks--;
		account->bytes -= event->new_size;
		return true;
	}
	return (event->kind == EVENT_ALLOC ||
		release(heap, EVENT_REALLOC, event->old_address, site)) &&
	       blocks_put(&heap->blocks, event->new_address, event->new_size, site);
}

static inline bool find_account(struct heap *heap, const struct event *event, uint32_t *site,
				struct error *err)
{
	if (!sites_find(heap->sites, (enum site_kind)event->source, event->owner, event->detail,
			site, err))
		return false;
	return likely(*site < heap->accounts.count) ||
	       vec_push(&heap->accounts, (struct account){ 0 }) || error_nomem(err);
}

bool heap_replay(struct heap *heap, const struct event_batch *batch, struct error *err)
{
	const struct event *end = batch->events + batch->count;
	bool was_internal = false;
	uint32_t site = 0;

	for (const struct event *event = batch->events; event < end; event++) {
		const bool is_internal = event->source == SOURCE_INTERNAL && !event->detail;

		/* The collector's frees come in long runs, and those of strings in no order. */
		if (end - event > PREFETCH_DISTANCE)
			__builtin_prefetch(
				blocks_slot(&heap->blocks, event[PREFETCH_DISTANCE].old_address));
		if (!(is_internal && was_internal) && !find_account(heap, event, &site, err))
			return false;
		was_internal = is_internal;
		if (unlikely(event->source == SOURCE_INTERNAL && event->detail))
			heap->symbol_dump_bytes += event->new_size;
		if (!(event->kind == EVENT_FREE ? replay_free(heap, event, site)
						: replay_request(heap, event, site)))
			return error_nomem(err);
	}
	return true;
}

void heap_settle(struct heap *heap)
{
	struct block block;

	vec_for_each(account, &heap->accounts) {
		for (size_t i = 0; i < ARRAY_SIZE(account->by_kind); i++)
			account->bytes += account->by_kind[i].obtained;
		account->blocks += account->by_kind[EVENT_ALLOC - 1].events +
				   account->by_kind[EVENT_REALLOC - 1].events;
	}
	for (size_t at = 0; blocks_next(&heap->blocks, &at, &block);) {
		heap->accounts.items[block.owner].live_blocks++;
		heap->accounts.items[block.owner].live_bytes += block.size;
	}
	blocks_deinit(&heap->blocks);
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
