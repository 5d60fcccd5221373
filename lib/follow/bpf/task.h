/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The sampled task: its ids as perf sees them, and its registers. */
#ifndef PERFMAP_FOLLOW_BPF_TASK_H
#define PERFMAP_FOLLOW_BPF_TASK_H

#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

#include <bpf/bpf_core_read.h>
#include <stdint.h>

#include "lib/follow/bpf/cpu.h"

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

struct sched_info {
	unsigned long long run_delay;
};

struct task_struct {
	int pid;
	struct sched_info sched_info;
	struct task_struct *real_parent;
	struct task_struct *group_leader;
	struct pid *thread_pid;
};
#pragma clang attribute pop

struct id_search {
	const struct pid *pid;
	uint32_t namespace;
	uint32_t id;
};

static long try_pid_level(uint32_t level, struct id_search *search)
{
	const struct pid *pid = search->pid;
	const char *numbers = (const char *)pid + bpf_core_field_offset(pid->numbers);
	const struct upid *id = (const void *)(numbers + level * bpf_core_type_size(struct upid));

	if (BPF_CORE_READ(id, ns, ns.inum) == search->namespace)
		search->id = (uint32_t)BPF_CORE_READ(id, nr);
	return 0;
}

/*
 * The verifier checks a global function only once, however often it is called. It has no plain
 * loop, since clang 19 rewrites that into a form whose bound Linux 6.1 cannot see.
 */
__noinline uint32_t id_in_namespace(uint64_t address, uint32_t namespace)
{
	const struct pid *pid = (const struct pid *)address;
	struct id_search search = { pid, namespace, 0 };

	bpf_loop(BPF_CORE_READ(pid, level) + 1, try_pid_level, &search, 0);
	return search.id;
}

/* A task's id as perf sees it, or 0 if perf's namespace does not hold it. */
static __always_inline uint32_t visible_id(const struct task_struct *task, uint32_t namespace)
{
	return namespace == FIRST_PID_NAMESPACE
		       ? (uint32_t)task->pid
		       : id_in_namespace((uint64_t)BPF_CORE_READ(task, thread_pid), namespace);
}

/* These are the registers of user mode, also when the sample fell in the kernel. */
static __always_inline const struct pt_regs *user_registers(void)
{
	return (const struct pt_regs *)bpf_task_pt_regs(bpf_get_current_task_btf());
}

#endif
