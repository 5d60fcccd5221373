/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Reads the sampled task's memory through a cache that lasts for one walk. A read from BPF costs
 * about the same for 8 bytes as for 700, and a walk's time is little but the number of its reads.
 */
#ifndef PERFMAP_FOLLOW_BPF_VIEW_H
#define PERFMAP_FOLLOW_BPF_VIEW_H

#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

#include <stdbool.h>
#include <stdint.h>

/* A walker that reads less at a time may say so first. */
#ifndef VIEW_BYTES
#define VIEW_BYTES 192U
#endif
#define VIEW_BLOCK 512U
#define VIEW_BLOCKS 16U
/* Mappings end at multiples of this, whatever the size of a page. */
#define PAGE_BYTES 4096U
/* Linux maps nothing below the first (vm.mmap_min_addr), nor for a process above the second. */
#define LOWEST_ADDRESS 65536U
#define ADDRESS_BITS 56

/* No block starts there. */
#define NO_BLOCK 1U

struct views {
	uint64_t addresses[VIEW_BLOCKS];
	uint8_t blocks[VIEW_BLOCKS][VIEW_BLOCK + VIEW_BYTES];
};

static __always_inline void views_forget(struct views *views)
{
	for (uint32_t i = 0; i < VIEW_BLOCKS; i++)
		views->addresses[i] = NO_BLOCK;
}

static __always_inline bool fetch(void *to, uint32_t size, uint64_t address)
{
	return bpf_probe_read_user(to, size, (const void *)address) == 0;
}

static __always_inline bool fill_block(struct views *views, uint64_t slot, uint64_t start)
{
	uint8_t *block = views->blocks[slot];
	const bool ends_page = (start + VIEW_BLOCK) % PAGE_BYTES == 0;
	const bool filled = fetch(block, VIEW_BLOCK + VIEW_BYTES, start) ||
			    (ends_page && fetch(block, VIEW_BLOCK, start));

	views->addresses[slot] = filled ? start : NO_BLOCK;
	return filled;
}

static __always_inline uint64_t view_slot(uint64_t address)
{
	return address / VIEW_BLOCK % VIEW_BLOCKS;
}

static __always_inline bool view_is_held(const struct views *views, uint64_t address)
{
	return views->addresses[view_slot(address)] == (address & ~(uint64_t)(VIEW_BLOCK - 1));
}

static __always_inline const uint8_t *view_held(const struct views *views, uint64_t address)
{
	const uint8_t *block = views->blocks[view_slot(address)];

	/* Otherwise clang may add the two offsets with an OR, whose bounds Linux 6.1 forgets. */
	barrier_var(block);
	return block + address % VIEW_BLOCK;
}

/*
 * The VIEW_BYTES at an address, or NULL. Those that lie past the end of a mapping are zeros. They
 * last until the next call.
 */
static __always_inline const uint8_t *view(struct views *views, uint64_t address)
{
	if (address < LOWEST_ADDRESS || address >> ADDRESS_BITS ||
	    (!view_is_held(views, address) &&
	     !fill_block(views, view_slot(address), address & ~(uint64_t)(VIEW_BLOCK - 1))))
		return NULL;
	return view_held(views, address);
}

/* Gives 0 for what cannot be read. */
static __always_inline uint64_t view_u64(struct views *views, uint64_t address)
{
	const uint8_t *bytes = view(views, address);

	return bytes ? *(const uint64_t *)bytes : 0;
}

#endif
