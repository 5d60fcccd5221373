/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#ifndef PERFMAP_LUA_BPF_ARM64_REGISTERS_H
#define PERFMAP_LUA_BPF_ARM64_REGISTERS_H

#include "lib/follow/bpf/task.h"

#define KEPT_REGISTERS 10

struct registers {
	uint64_t ip, sp, link;
	uint64_t kept[KEPT_REGISTERS]; /* those that a call preserves */
};

static __always_inline void take_registers(struct registers *out)
{
	const struct pt_regs *in = user_registers();

	*out = (struct registers){ in->pc,
				   in->sp,
				   in->regs[30],
				   { in->regs[19], in->regs[20], in->regs[21], in->regs[22],
				     in->regs[23], in->regs[24], in->regs[25], in->regs[26],
				     in->regs[27], in->regs[28] } };
}

#endif
