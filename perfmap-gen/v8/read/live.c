#include "perfmap-gen/v8/read/live.h"

#define SCRIPT_FUNCTIONS 88
/* The list of scripts is a WeakArrayList, which has a capacity before its length. */
#define LIST_LENGTH 16
#define LIST_DATA 24
#define LIST_BATCH 512U
#define MAX_STALE_INDEXES 65536U

/*
 * No constant leads to the isolate's roots, so they are searched for. A page's header points to
 * the Heap, from Node 22 through the page's metadata. The Heap lies inside the Isolate and points
 * back to it, and the roots are near the Isolate's start.
 */
#define HEAP_PAGE (256 * KIB)
#define HEADER_WORDS 32U
#define HEAP_WORDS 64U
#define MAX_HEAP_OFFSET (256 * KIB)
#define ROOT_WORDS 2048U
/* Node's own scripts come first in the list, and some of them never die. */
#define FIRST_SCRIPTS 8U
/* A search fails if its script has just died, but it is too slow to repeat for ever. */
#define MAX_SEARCHES 8U

void script_lists_deinit(struct script_lists *lists)
{
	u64map_deinit(&lists->indexes);
}

static uint64_t word_at(const struct v8_heap *heap, uint64_t address, uint64_t index)
{
	return v8_field(heap, address + index * V8_WORD + V8_TAG, 0);
}

static bool is_script_list(struct v8_heap *heap, uint64_t list)
{
	if (v8_kind_of(heap, list) != V8_WEAK_LIST)
		return false;
	for (uint32_t i = 0; i < FIRST_SCRIPTS; i++)
		if (v8_kind_of(heap, v8_field(heap, list, LIST_DATA + i * V8_WORD) ^ V8_WEAK) ==
		    V8_SCRIPT)
			return true;
	return false;
}

/* The distance from the root up to `address`, if that is a Heap's; else 0. */
static uint64_t search_heap(struct v8_heap *heap, uint64_t address)
{
	for (uint32_t i = 0; i < HEAP_WORDS; i++) {
		const uint64_t isolate = word_at(heap, address, i);

		if (isolate >= address || address - isolate > MAX_HEAP_OFFSET ||
		    address - isolate < ROOT_WORDS * V8_WORD)
			continue;
		for (uint64_t root = 0; root < ROOT_WORDS; root++)
			if (is_script_list(heap, word_at(heap, isolate, root)))
				return address - isolate - root * V8_WORD;
	}
	return 0;
}

static uint64_t header_of(const struct v8_heap *heap, uint64_t object)
{
	const uint64_t page = object - object % HEAP_PAGE;

	return heap->layout.major >= V8_OF_NODE_22 ? word_at(heap, page, 1) : page;
}

static void search(struct script_lists *lists, struct v8_heap *heap, uint64_t header)
{
	lists->searches++;
	for (uint32_t i = 0; i < HEADER_WORDS && !lists->root_distance; i++) {
		lists->heap_word = i;
		lists->root_distance = search_heap(heap, word_at(heap, header, i));
	}
}

/*
 * New scripts are added at the end, so the search starts there, and it notes the places of all that
 * it passes. A list that is swapped out proves nothing.
 */
static bool is_listed(struct script_lists *lists, struct v8_heap *heap, uint64_t root,
		      uint64_t script)
{
	const uint64_t list = word_at(heap, root, 0), data = list - V8_TAG + LIST_DATA;
	const uint64_t *seen = u64map_find(&lists->indexes, script);
	uint32_t left = (uint32_t)v8_smi(v8_field(heap, list, LIST_LENGTH));
	uint64_t batch[LIST_BATCH];
	bool is_found = false;

	if (v8_kind_of(heap, list) != V8_WEAK_LIST)
		return false;
	if (seen && *seen < left && word_at(heap, data, *seen) == (script | V8_WEAK))
		return true;
	if (lists->indexes.count > 2 * (size_t)left + MAX_STALE_INDEXES)
		u64map_deinit(&lists->indexes);
	while (left && !is_found) {
		const uint32_t count = MIN(left, LIST_BATCH);

		left -= count;
		if (!v8_read(heap, data + (uint64_t)left * V8_WORD, batch, count * sizeof(*batch)))
			return true;
		for (uint32_t i = 0; i < count; i++) {
			u64map_set(&lists->indexes, batch[i] ^ V8_WEAK, left + i);
			is_found |= batch[i] == (script | V8_WEAK);
		}
	}
	return is_found;
}

bool function_is_live(struct script_lists *lists, struct v8_heap *heap,
		      const struct v8_function *function)
{
	const uint64_t script = function->script.object, header = header_of(heap, script);
	const uint64_t listed = v8_item(heap, v8_field(heap, script, SCRIPT_FUNCTIONS),
					(uint32_t)function->literal_id);

	if (listed && listed != (function->shared | V8_WEAK))
		return false;
	if (!lists->root_distance && lists->searches < MAX_SEARCHES)
		search(lists, heap, header);
	return !lists->root_distance ||
	       is_listed(lists, heap,
			 word_at(heap, header, lists->heap_word) - lists->root_distance, script);
}
