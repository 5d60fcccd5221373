#include "perfmap-gen/memprof/heap/blocks.h"

#define FIRST_SLOTS 4096

/* The table doubles when this share of it has overflowed, unless that would leave it too empty. */
#define SLOTS_PER_OVERFLOW 128
#define MOST_SLOTS_PER_BLOCK 8

static size_t slot_count(const struct blocks *blocks)
{
	return blocks->slot_mask + 1;
}

static bool init_with(struct blocks *blocks, size_t slots)
{
	*blocks = (struct blocks){ .slot_mask = slots - 1 };
	blocks->slots = calloc(slot_count(blocks), sizeof(*blocks->slots));
	return blocks->slots;
}

bool blocks_init(struct blocks *blocks)
{
	return init_with(blocks, FIRST_SLOTS);
}

void blocks_deinit(struct blocks *blocks)
{
	free(blocks->slots);
	u64map_deinit(&blocks->overflow);
	u64map_deinit(&blocks->huge_sizes);
	*blocks = (struct blocks){ 0 };
}

bool blocks_next(const struct blocks *blocks, size_t *at, struct block *block)
{
	struct u64map_slot spilled;
	const uint64_t *huge;
	size_t in_overflow;

	while (*at < slot_count(blocks)) {
		const struct block_slot *slot = &blocks->slots[(*at)++];

		*block = (struct block){ slot->address, slot->size,
					 slot->owner_and_flag & ~BLOCK_SLOT_SPILLED };
		if (block->address)
			return true;
	}
	in_overflow = *at - slot_count(blocks);
	if (!u64map_next(&blocks->overflow, &in_overflow, &spilled))
		return false;
	*at = slot_count(blocks) + in_overflow;
	huge = u64map_find(&blocks->huge_sizes, spilled.key);
	*block = (struct block){ spilled.key, huge ? *huge : spilled.value >> 32,
				 (uint32_t)spilled.value };
	return true;
}

bool blocks_take_spilled(struct blocks *blocks, uint64_t address, uint32_t *owner)
{
	const uint64_t *value = u64map_find(&blocks->overflow, address);

	if (!value)
		return false;
	*owner = (uint32_t)*value;
	if (*value >> 32 == UINT32_MAX)
		u64map_remove(&blocks->huge_sizes, address);
	u64map_remove(&blocks->overflow, address);
	blocks->count--;
	return true;
}

/* No block is at its address. */
static bool add(struct blocks *blocks, struct block block)
{
	struct block_slot *slot = blocks_slot(blocks, block.address);
	uint64_t size = MIN(block.size, UINT32_MAX);

	blocks->count++;
	if (!slot->address && size < UINT32_MAX) {
		*slot = (struct block_slot){ block.address, (uint32_t)size,
					     slot->owner_and_flag | block.owner };
		return true;
	}
	slot->owner_and_flag |= BLOCK_SLOT_SPILLED;
	return u64map_set(&blocks->overflow, block.address, size << 32 | block.owner) &&
	       (size < UINT32_MAX || u64map_set(&blocks->huge_sizes, block.address, block.size));
}

static bool grow(struct blocks *blocks)
{
	CLEANUP(blocks_deinit) struct blocks old = *blocks;
	struct block block;

	if (!init_with(blocks, 2 * slot_count(&old)))
		return false;
	for (size_t at = 0; blocks_next(&old, &at, &block);)
		if (!add(blocks, block))
			return false;
	return true;
}

bool blocks_put_anyhow(struct blocks *blocks, struct block block)
{
	uint32_t former_owner;

	blocks_take(blocks, block.address, &former_owner);
	if (blocks->overflow.count * SLOTS_PER_OVERFLOW > slot_count(blocks) &&
	    blocks->count * MOST_SLOTS_PER_BLOCK > 2 * slot_count(blocks) && !grow(blocks))
		return false;
	return add(blocks, block);
}
