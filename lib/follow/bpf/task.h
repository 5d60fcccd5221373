/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The sampled task: its ids as perf sees them, and its registers. */
#ifndef PERFMAP_FOLLOW_BPF_TASK_H
#define PERFMAP_FOLLOW_BPF_TASK_H

#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

#include <bpf/bpf_core_read.h>
#include <stdint.h>

#include "lib/follow/bpf/cpu.h"

#define MAX_PID_LEVELS 33		/* MAX_PID_NS_LEVEL in the kernel, and the first one */
#define FIRST_PID_NAMESPACE 0xeffffffcU /* PROC_PID_INIT_INO */

/* libbpf finds these fields in the running kernel's BTF, so no kernel headers are needed. */
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct ns_common {
	unsigned int inum;
};

struct pid_namespace {
	struct ns_common ns;
};

struct upid {
	int nr;
	struct pid_namespace *ns;
};

struct pid {
	unsigned int level;
	struct upid numbers[1];
};

struct task_struct {
	int pid;
	struct task_struct *real_parent;
	struct task_struct *group_leader;
	struct pid *thread_pid;
};
#pragma clang attribute pop

static __noinline uint32_t id_in_namespace(const struct pid *pid, uint32_t namespace)
{
	const char *numbers = (const char *)pid + bpf_core_field_offset(pid->numbers);
	const uint32_t deepest = BPF_CORE_READ(pid, level);

	for (uint32_t level = 0; level < MAX_PID_LEVELS && level <= deepest; level++) {
		const struct upid *id =
			(const void *)(numbers + level * bpf_core_type_size(struct upid));

		if (BPF_CORE_READ(id, ns, ns.inum) == namespace)
			return (uint32_t)BPF_CORE_READ(id, nr);
	}
	return 0;
}

/* A task's id as perf sees it, or 0 if perf's namespace does not hold it. */
static __always_inline uint32_t visible_id(const struct task_struct *task, uint32_t namespace)
{
	return namespace == FIRST_PID_NAMESPACE ? (uint32_t)task->pid
						: id_in_namespace(task->thread_pid, namespace);
}

/* These are the registers of user mode, also when the sample fell in the kernel. */
static __always_inline const struct pt_regs *user_registers(void)
{
	return (const struct pt_regs *)bpf_task_pt_regs(bpf_get_current_task_btf());
}

#endif
