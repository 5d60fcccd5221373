/* What a sample saved of an x86-64 thread: its registers, and the top of its stack. */
#ifndef PERFMAP_RESOLVE_MACHINE_X86_64_H
#define PERFMAP_RESOLVE_MACHINE_X86_64_H

#include "lib/perfdata/sample.h"

/* DWARF's numbers, from the System V psABI. REG_IP is its column for the return address. */
enum reg {
	REG_AX,
	REG_DX,
	REG_CX,
	REG_BX,
	REG_SI,
	REG_DI,
	REG_BP,
	REG_SP,
	REG_8,
	REG_9,
	REG_10,
	REG_11,
	REG_12,
	REG_13,
	REG_14,
	REG_15,
	REG_IP,
	REG_COUNT
};

#define REG_BIT(reg) (1U << (reg))
#define REGS_CALLEE_SAVED                                                                          \
	(REG_BIT(REG_BX) | REG_BIT(REG_BP) | REG_BIT(REG_12) | REG_BIT(REG_13) | REG_BIT(REG_14) | \
	 REG_BIT(REG_15))

struct registers {
	uint64_t value[REG_COUNT];
	uint32_t known; /* a REG_BIT() for each */
};

struct stack_dump {
	uint64_t start; /* the stack pointer at the sample */
	const uint8_t *bytes;
	size_t size;
};

/* Nothing is known of a kernel thread, or of a 32-bit program beyond its ip. */
void machine_from_sample(const struct perf_sample *sample, struct registers *regs,
			 struct stack_dump *stack);

static inline bool register_known(const struct registers *regs, enum reg reg)
{
	return regs->known & REG_BIT(reg);
}

static inline void register_set(struct registers *regs, enum reg reg, uint64_t value)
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
