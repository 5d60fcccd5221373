/*
 * The live blocks of a heap, by address. An allocator hands out neighbours, and a collector sweeps
 * them, so each address has one slot, next to those of its neighbours. A block that finds its slot
 * taken goes to an ordinary hash table; with that alone, cache misses made a report thrice as slow.
 */
#ifndef PERFMAP_MEMPROF_HEAP_BLOCKS_H
#define PERFMAP_MEMPROF_HEAP_BLOCKS_H

#include "lib/base/hash.h"

/* LuaJIT's allocator, like glibc's, puts blocks at least 32 bytes apart. */
#define BLOCK_SPACING_BITS 5

#define BLOCK_OWNER_BITS 30

struct block {
	uint64_t address;
	uint64_t size;
	uint32_t owner;
};

struct block_slot {
	uint64_t address; /* 0 if it is free */
	uint32_t size;
	uint32_t owner_and_flag;
};

/* In `owner_and_flag`: a block that belongs in this slot may be in the overflow. */
#define BLOCK_SLOT_SPILLED ((uint32_t)1 << BLOCK_OWNER_BITS)

struct blocks {
	struct block_slot *slots;
	size_t slot_mask; /* their number, which is a power of two, less 1 */
	size_t count;
	struct u64map overflow;	  /* the owner, and the size in the upper half */
	struct u64map huge_sizes; /* of those in the overflow whose size reads UINT32_MAX */
};

bool blocks_init(struct blocks *blocks);
/* Safe on all zeroes. */
void blocks_deinit(struct blocks *blocks);

/* `for (size_t at = 0; blocks_next(blocks, &at, &block);)` visits each, in no order. */
bool blocks_next(const struct blocks *blocks, size_t *at, struct block *block);

/* The slow halves of blocks_put() and blocks_take(). */
bool blocks_put_anyhow(struct blocks *blocks, struct block block);
bool blocks_take_spilled(struct blocks *blocks, uint64_t address, uint32_t *owner);

/* A heap that spans no more addresses than the table does has no collisions. */
static inline struct block_slot *blocks_slot(const struct blocks *blocks, uint64_t address)
{
	return &blocks->slots[address >> BLOCK_SPACING_BITS & blocks->slot_mask];
}

/* Replaces any block at the address, which is not 0. False when memory runs out. */
static inline bool blocks_put(struct blocks *blocks, uint64_t address, uint64_t size,
			      uint32_t owner)
{
	struct block_slot *slot = blocks_slot(blocks, address);

	if (unlikely(slot->address || slot->owner_and_flag || size >= UINT32_MAX))
		return blocks_put_anyhow(blocks, (struct block){ address, size, owner });
	*slot = (struct block_slot){ address, (uint32_t)size, owner };
	blocks->count++;
	return true;
}

/* Says whether there was one, and whose it was. */
static inline bool blocks_take(struct blocks *blocks, uint64_t address, uint32_t *owner)
{
	struct block_slot *slot = blocks_slot(blocks, address);

	if (unlikely(slot->address != address || !address))
		return slot->owner_and_flag & BLOCK_SLOT_SPILLED &&
		       blocks_take_spilled(blocks, address, owner);
	*owner = slot->owner_and_flag & ~BLOCK_SLOT_SPILLED;
	slot->address = 0;
	slot->owner_and_flag &= BLOCK_SLOT_SPILLED;
	blocks->count--;
	return true;
}

#endif
