/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#ifndef PERFMAP_LUA_BPF_X86_64_REGISTERS_H
#define PERFMAP_LUA_BPF_X86_64_REGISTERS_H

#include "lib/follow/bpf/task.h"

#define KEPT_REGISTERS 6

struct registers {
	uint64_t ip, sp, link;
	uint64_t kept[KEPT_REGISTERS]; /* those that a call preserves */
};

static __always_inline void take_registers(struct registers *out)
{
	const struct pt_regs *in = user_registers();

	*out = (struct registers){
		in->ip, in->sp, 0, { in->bx, in->bp, in->r12, in->r13, in->r14, in->r15 }
	};
}

#endif
