#include "perfmap-gen/memprof/symbols/extents.h"

#define GRANULE_BITS 10

void extents_deinit(struct extents *extents)
{
	vec_deinit(&extents->opening);
	u64map_deinit(&extents->first_in_granule);
	u64map_deinit(&extents->sizes);
	u64map_deinit(&extents->traces);
}

static int compare_addresses(const void *left, const void *right)
{
	const struct extent *a = left, *b = right;

	return COMPARE(a->address, b->address);
}

static struct extent capped_extent(const struct symtab *symtab, uint32_t proto)
{
	uint64_t address = symtab->protos.items[proto].address;

	return (struct extent){ address, MIN(LUA_SIZE_CAP, UINT64_MAX - address), proto, false };
}

/* They are sorted by address. */
static void stop_at_neighbours(struct extent *all, size_t count)
{
	uint64_t next = UINT64_MAX;

	for (size_t i = count; i--;) {
		if (!all[i].exact)
			all[i].size = MIN(all[i].size, next - all[i].address);
		if (!i || all[i - 1].address != all[i].address)
			next = all[i].address;
	}
}

static inline bool *reach_flag(struct extents *extents, uint64_t granule)
{
	return &extents->maybe_reached[granule % ARRAY_SIZE(extents->maybe_reached)];
}

static bool index_granules(struct extents *extents)
{
	for (size_t i = extents->opening.count; i--;) {
		const struct extent *extent = &extents->opening.items[i];

		for (uint64_t granule = extent->address >> GRANULE_BITS;
		     granule <= (extent->address + extent->size) >> GRANULE_BITS; granule++) {
			*reach_flag(extents, granule) = true;
			if (!u64map_set(&extents->first_in_granule, granule, i))
				return false;
		}
	}
	return true;
}

bool extents_start(struct extents *extents, struct error *err)
{
	const struct symtab *symtab = extents->symtab;
	struct u64map_slot live;

	for (size_t at = 0; u64map_next(&symtab->live_protos, &at, &live);)
		if (!vec_push(&extents->opening, capped_extent(symtab, (uint32_t)live.value)))
			return error_nomem(err);
	vec_sort(&extents->opening, compare_addresses);
	stop_at_neighbours(extents->opening.items, extents->opening.count);
	for (size_t number = 0; number < symtab->traces.count; number++) {
		uint64_t code = symtab->traces.items[number].code;

		if (code && !u64map_set(&extents->traces, code, number))
			return error_nomem(err);
	}
	return index_granules(extents) || error_nomem(err);
}

/* The opening function that may cover the address, if its size is still open. */
static struct extent *open_extent_at(const struct extents *extents, uint64_t address)
{
	const uint64_t *first = u64map_find(&extents->first_in_granule, address >> GRANULE_BITS);
	struct extent *extent, *last;

	if (!first)
		return NULL;
	extent = &extents->opening.items[*first];
	last = &extents->opening.items[extents->opening.count - 1];
	while (extent < last && extent[1].address <= address)
		extent++;
	return address - extent->address < extent->size && !extent->exact ? extent : NULL;
}

static void narrow(struct extents *extents, uint64_t address, uint64_t freed_size)
{
	struct extent *extent = open_extent_at(extents, address);

	if (!extent)
		return;
	if (address > extent->address) {
		extent->size = address - extent->address;
	} else if (freed_size) {
		extent->size = freed_size;
		extent->exact = true;
	}
}

static inline void see_block(struct extents *extents, uint64_t address, uint64_t freed_size)
{
	if (unlikely(*reach_flag(extents, address >> GRANULE_BITS)))
		narrow(extents, address, freed_size);
}

static struct recent_block *recent_slot(struct extents *extents, uint64_t address)
{
	return &extents->recent[address / 16 % ARRAY_SIZE(extents->recent)];
}

/* Its block was allocated a moment ago: just before, or before its constants if it was loaded. */
static bool see_new_proto(struct extents *extents, uint32_t proto)
{
	uint64_t address = extents->symtab->protos.items[proto].address;
	const struct recent_block *block = recent_slot(extents, address);

	return block->address != address || u64map_set(&extents->sizes, proto, block->size);
}

static inline bool see_event(struct extents *extents, const struct event *event)
{
	if (event->kind & EVENT_FREE)
		see_block(extents, event->old_address,
			  event->kind == EVENT_FREE ? event->old_size : 0);
	if (event->kind & EVENT_ALLOC) {
		see_block(extents, event->new_address, 0);
		*recent_slot(extents, event->new_address) =
			(struct recent_block){ event->new_address, event->new_size };
	}
	if (unlikely(event->source == SOURCE_C))
		return natives_note_entry(&extents->symtab->natives, event->owner);
	if (unlikely(event->source == SOURCE_TRACE && event->detail))
		return u64map_set(&extents->traces, event->detail, event->owner);
	return true;
}

bool extents_observe(struct extents *extents, const struct event_batch *batch, struct error *err)
{
	for (size_t i = 0; i < batch->count; i++)
		if (!see_event(extents, &batch->events[i]))
			return error_nomem(err);
	return batch->new_proto == NO_PROTO || see_new_proto(extents, batch->new_proto) ||
	       error_nomem(err);
}

static int compare_births(const void *left, const void *right, void *context)
{
	const struct extent *a = left, *b = right;
	const struct proto *protos = context;

	return COMPARE(protos[a->proto].birth, protos[b->proto].birth);
}

bool extents_list(const struct extents *extents, struct extent_list *list, struct error *err)
{
	const struct symtab *symtab = extents->symtab;
	struct u64map_slot size;

	for (uint32_t proto = 0; proto < symtab->protos.count; proto++)
		if (!vec_push(list, capped_extent(symtab, proto)))
			return error_nomem(err);
	if (!list->count)
		return true;
	vec_for_each(extent, &extents->opening)
		list->items[extent->proto] = *extent;
	for (size_t at = 0; u64map_next(&extents->sizes, &at, &size);) {
		list->items[size.key].size = size.value;
		list->items[size.key].exact = true;
	}
	vec_sort(list, compare_addresses);
	stop_at_neighbours(list->items, list->count);
	qsort_r(list->items, list->count, sizeof(*list->items), compare_births,
		symtab->protos.items);
	return true;
}
