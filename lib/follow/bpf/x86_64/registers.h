/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#ifndef PERFMAP_FOLLOW_BPF_X86_64_REGISTERS_H
#define PERFMAP_FOLLOW_BPF_X86_64_REGISTERS_H

/* libbpf finds these fields by name in the running kernel's BTF. */
struct pt_regs {
	unsigned long ax, bx, cx, dx, si, di, bp, sp, ip;
	unsigned long r8, r9, r10, r11, r12, r13, r14, r15;
} __attribute__((preserve_access_index));

#endif
