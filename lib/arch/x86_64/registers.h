#ifndef PERFMAP_ARCH_X86_64_REGISTERS_H
#define PERFMAP_ARCH_X86_64_REGISTERS_H

#include "lib/arch/arch.h"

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
};

#define REGS_CALLEE_SAVED                                                                          \
	(REG_BIT(REG_BX) | REG_BIT(REG_BP) | REG_BIT(REG_12) | REG_BIT(REG_13) | REG_BIT(REG_14) | \
	 REG_BIT(REG_15))

extern const struct arch arch_x86_64;

#endif
