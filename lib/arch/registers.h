/* What a sample saved of a thread: its registers, and the top of its stack. */
#ifndef PERFMAP_ARCH_REGISTERS_H
#define PERFMAP_ARCH_REGISTERS_H

#include "lib/base/compiler.h"

#include <string.h>

/* Registers go by DWARF's numbers for the recording's CPU. This many hold every CPU's. */
#define REGISTERS_MAX 33
#define REG_BIT(reg) ((uint64_t)1 << (reg))

struct registers {
	uint64_t known; /* a REG_BIT() for each */
	uint64_t value[REGISTERS_MAX];
};

struct stack_dump {
	uint64_t start; /* the stack pointer at the sample */
	const uint8_t *bytes;
	size_t size;
	bool is_full; /* it ended because of its size, not at the end of the stack */
};

static inline bool register_known(const struct registers *regs, unsigned int reg)
{
	return regs->known & REG_BIT(reg);
}

static inline void register_set(struct registers *regs, unsigned int reg, uint64_t value)
{
	regs->value[reg] = value;
	regs->known |= REG_BIT(reg);
}

static inline bool stack_read(const struct stack_dump *stack, uint64_t address, uint64_t *word)
{
	uint64_t at = address - stack->start;

	if (at >= stack->size || stack->size - at < sizeof(*word))
		return false;
	memcpy(word, stack->bytes + at, sizeof(*word));
	return true;
}

#endif
