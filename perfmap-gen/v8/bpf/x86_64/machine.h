/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#ifndef PERFMAP_V8_BPF_X86_64_MACHINE_H
#define PERFMAP_V8_BPF_X86_64_MACHINE_H

#include "lib/follow/bpf/task.h"

/* EntryFrameConstants::kNextExitFrameFPOffset, in words below the frame pointer. */
#define ENTRY_FRAME_NEXT_EXIT 8
/* How many bits of a return address are the address. */
#define CODE_BITS 64

struct task_struct___x86_64 {
	struct thread_struct {
		unsigned long fsbase;
	} __attribute__((preserve_access_index)) thread;
} __attribute__((preserve_access_index));

static __always_inline void read_machine(struct machine *out)
{
	const struct task_struct___x86_64 *task = (const void *)bpf_get_current_task_btf();
	const struct pt_regs *registers = user_registers();

	out->ip = registers->ip;
	out->sp = registers->sp;
	out->fp = registers->bp;
	out->link = 0;
	out->callee = registers->di; /* kJSFunctionRegister */
	out->thread_pointer = BPF_CORE_READ(task, thread.fsbase);
}

#endif
