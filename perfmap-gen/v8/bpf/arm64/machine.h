/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#ifndef PERFMAP_V8_BPF_ARM64_MACHINE_H
#define PERFMAP_V8_BPF_ARM64_MACHINE_H

#include "lib/follow/bpf/task.h"

/* EntryFrameConstants::kNextExitFrameFPOffset, in words below the frame pointer. */
#define ENTRY_FRAME_NEXT_EXIT 3
/* Pointer authentication signs a return address in the bits above these. */
#define CODE_BITS 48

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct user_pt_regs___arm64 {
	uint64_t regs[31];
	uint64_t sp;
	uint64_t pc;
};

struct task_struct___arm64 {
	struct thread_struct {
		struct {
			unsigned long tp_value;
		} uw;
	} thread;
};
#pragma clang attribute pop

static __always_inline void read_machine(struct machine *out)
{
	const struct task_struct___arm64 *task = (const void *)bpf_get_current_task_btf();
	const struct user_pt_regs___arm64 *registers = (const void *)user_registers();

	out->ip = registers->pc;
	out->sp = registers->sp;
	out->fp = registers->regs[29];
	out->link = registers->regs[30];
	out->callee = registers->regs[1]; /* kJSFunctionRegister */
	out->thread_pointer = BPF_CORE_READ(task, thread.uw.tp_value);
}

#endif
