/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#ifndef PERFMAP_FOLLOW_BPF_ARM64_REGISTERS_H
#define PERFMAP_FOLLOW_BPF_ARM64_REGISTERS_H

/* libbpf finds these fields by name in the running kernel's BTF. */
struct pt_regs {
	unsigned long long regs[31], sp, pc;
} __attribute__((preserve_access_index));

#endif
