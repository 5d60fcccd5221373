#ifndef PERFMAP_ARCH_ARM64_REGISTERS_H
#define PERFMAP_ARCH_ARM64_REGISTERS_H

#include "lib/arch/arch.h"

/* DWARF's numbers, which are also perf's: x0 to x30, and then these. */
#define REG_X(number) (number)
#define REG_FP REG_X(29)
#define REG_LR REG_X(30)
#define REG_SP 31
#define REG_PC 32

/* x19 to x29, by the procedure call standard (AAPCS64). */
#define REGS_CALLEE_SAVED (REG_BIT(REG_LR) - REG_BIT(REG_X(19)))

extern const struct arch arch_arm64;

#endif
