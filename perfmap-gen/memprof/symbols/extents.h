/*
 * How far each piece of Lua code reaches, which no symbol says. A function's size is exact if its
 * allocation or release is among the events. Otherwise it ends, at the latest, where any other
 * block begins.
 */
#ifndef PERFMAP_MEMPROF_SYMBOLS_EXTENTS_H
#define PERFMAP_MEMPROF_SYMBOLS_EXTENTS_H

#include "perfmap-gen/memprof/stream/events.h"

/* Some 4,000 instructions. The rest of a longer function of unknown size stays unnamed. */
#define LUA_SIZE_CAP (16 * KIB)

struct extent {
	uint64_t address;
	uint64_t size;
	uint32_t proto;
	bool exact;
};

struct recent_block {
	uint64_t address;
	uint64_t size;
};

/* Set `symtab`, and the rest to zeroes. */
struct extents {
	struct symtab *symtab;
	VEC(struct extent) opening;	/* the opening table's functions, by address */
	struct u64map first_in_granule; /* the first of them that reaches into a granule */
	bool maybe_reached[65536];	/* spares most granules a look into that */
	struct u64map sizes;		/* exact ones of the later functions, by prototype */
	struct u64map traces;		/* their numbers, by machine code */
	struct recent_block recent[4096];
};

void extents_deinit(struct extents *extents);

/* Call this once the opening table has been read. */
bool extents_start(struct extents *extents, struct error *err);

bool extents_observe(struct extents *extents, const struct event_batch *batch, struct error *err);

struct extent_list {
	struct extent *items;
	size_t count;
	size_t capacity;
};

/* Every function that there ever was, oldest first. `list` is a vector. */
bool extents_list(const struct extents *extents, struct extent_list *list, struct error *err);

#endif
