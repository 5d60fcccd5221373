/* Replays a memprof stream's events: what each site did, and which blocks it still owns. */
#ifndef PERFMAP_MEMPROF_HEAP_HEAP_H
#define PERFMAP_MEMPROF_HEAP_HEAP_H

#include "perfmap-gen/memprof/heap/blocks.h"
#include "perfmap-gen/memprof/stream/events.h"
#include "perfmap-gen/memprof/symbols/sites.h"

struct activity {
	uint64_t events;
	uint64_t obtained;
	uint64_t released;
};

/* A block belongs to the site that last allocated or resized it. */
struct account {
	struct activity by_kind[EVENT_REALLOC]; /* by the event's kind, less 1 */
	uint64_t blocks;			/* that it has ever owned */
	uint64_t bytes;				/* of those */
	uint64_t live_blocks;
	uint64_t live_bytes;
	uint64_t last_link[2]; /* in which it was the owner: of a release, and of a resize */
};

/* `site` has freed or resized a block of `owner`'s. */
struct link {
	enum event_kind kind;
	uint32_t site;
	uint32_t owner;
};

struct heap {
	uint64_t symbol_dump_bytes; /* that the profiler allocated for itself */
	struct sites *sites;
	VEC(struct account) accounts; /* by site */
	struct blocks blocks;
	struct u64map links;
};

/* False when memory runs out. */
bool heap_init(struct heap *heap, struct sites *sites);
void heap_deinit(struct heap *heap);

bool heap_replay(struct heap *heap, const struct event_batch *batch, struct error *err);

/* Fills in the blocks and bytes of each account, once the last event has been replayed. */
void heap_settle(struct heap *heap);

/* `for (size_t at = 0; heap_next_link(heap, &at, &link);)` visits each, in no order. */
bool heap_next_link(const struct heap *heap, size_t *at, struct link *link);

#endif
