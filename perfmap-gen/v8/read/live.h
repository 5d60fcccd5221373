/*
 * Tells a live function from the remains of a dead one. The collector does not erase what it
 * frees, so a dead function may pass every check while its name already belongs to another string.
 * But the collector does take it off two weak lists: its isolate's list of scripts, and its
 * script's list of functions.
 */
#ifndef PERFMAP_V8_READ_LIVE_H
#define PERFMAP_V8_READ_LIVE_H

#include "lib/base/hash.h"
#include "lib/v8/objects.h"

/* The way from a script to its list, which is the same in all isolates. Start with all zeroes. */
struct script_lists {
	uint32_t heap_word;	/* which word of a page's header points to the Heap */
	uint64_t root_distance; /* how far below the Heap the list's root is; 0 until it is found */
	unsigned int searches;
	struct u64map indexes; /* where each script was last seen in its list */
};

void script_lists_deinit(struct script_lists *lists);

/* In a V8 where no list can be found, every function passes for live. */
bool function_is_live(struct script_lists *lists, struct v8_heap *heap,
		      const struct v8_function *function);

#endif
