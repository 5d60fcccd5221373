#ifndef PERFMAP_LUA_DISCOVER_ARM64_CODE_H
#define PERFMAP_LUA_DISCOVER_ARM64_CODE_H

#include "lib/base/span.h"

#define INSTRUCTION_ALIGNMENT 4

#define ADRP_MASK 0x9f000000U
#define ADRP 0x90000000U
#define ADD_MASK 0xffc00000U
#define ADD 0x91000000U
#define BRANCH_MASK 0x7c000000U /* B and BL */
#define BRANCH 0x14000000U
#define REGISTER_MASK 0x1fU
#define ADRP_UNIT 4096U
/* The compiler may schedule a few other instructions between an adrp and its add. */
#define PAIR_DISTANCE 6U

/* 0, which is no instruction, past the end. */
static inline uint32_t instruction(struct span code, size_t index)
{
	uint32_t word = 0;

	if (index < code.size / sizeof(word))
		memcpy(&word, code.data + index * sizeof(word), sizeof(word));
	return word;
}

static inline uint64_t sign_extended(uint64_t value, unsigned int bits)
{
	const uint64_t sign = (uint64_t)1 << (bits - 1);

	return ((value & (2 * sign - 1)) ^ sign) - sign;
}

static inline uint64_t data_address(struct span code, uint64_t address)
{
	const uint32_t first = instruction(code, 0);
	const uint64_t pages = sign_extended((first >> 3 & ~3U) | (first >> 29 & 3), 21);

	for (size_t i = 1; (first & ADRP_MASK) == ADRP && i <= PAIR_DISTANCE; i++) {
		const uint32_t next = instruction(code, i);

		if ((next & ADD_MASK) == ADD &&
		    (next >> 5 & REGISTER_MASK) == (first & REGISTER_MASK))
			return (address / ADRP_UNIT + pages) * ADRP_UNIT + (next >> 10) % ADRP_UNIT;
	}
	return 0;
}

static inline uint64_t branch_target(struct span code, uint64_t address)
{
	const uint32_t word = instruction(code, 0);

	return (word & BRANCH_MASK) == BRANCH ? address + sign_extended(word, 26) * 4 : 0;
}

#endif
