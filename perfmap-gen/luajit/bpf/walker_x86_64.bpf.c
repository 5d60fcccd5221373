// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * Runs for each sample of perf's own events, and sends the Lua stack of the sampled task to
 * perfmap-luajit. It only reads, and it always lets perf keep the sample.
 */
#include "perfmap-gen/luajit/bpf/leaf_x86_64.h"

#include <bpf/bpf_core_read.h>

#define KEEP_SAMPLE 1
#define MAX_PID_LEVELS 33		/* MAX_PID_NS_LEVEL in the kernel, and the first one */
#define FIRST_PID_NAMESPACE 0xeffffffcU /* PROC_PID_INIT_INO */
#define MAX_THREADS 32

/* libbpf finds these fields in the running kernel's BTF, so no kernel headers are needed. */
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct pt_regs {
	unsigned long bx, bp, dx, ip, sp;
};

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

/* Until we have heard of a fork, such as a new worker, its parent's layout serves. */
static __always_inline const struct walker_layout *identify(struct task_struct *task,
							    bool with_forks,
							    struct walker_header *header)
{
	const uint32_t zero = 0;
	const struct walker_settings *set = bpf_map_lookup_elem(&settings, &zero);
	const struct walker_layout *layout;

	if (!set)
		return NULL;
	header->pid = visible_id(task->group_leader, set->pid_namespace);
	header->layout_pid = header->pid;
	layout = bpf_map_lookup_elem(&layouts, &header->layout_pid);
	if (!layout && with_forks) {
		header->layout_pid =
			visible_id(task->real_parent->group_leader, set->pid_namespace);
		layout = bpf_map_lookup_elem(&layouts, &header->layout_pid);
	}
	if (layout)
		header->tid = visible_id(task, set->pid_namespace);
	return layout;
}

/* These are the registers of user mode, also when the sample fell in the kernel. */
static __always_inline void begin_walk(struct walk *walk, struct task_struct *task)
{
	const struct pt_regs *registers = (const struct pt_regs *)bpf_task_pt_regs(task);

	walk->out.ip = registers->ip;
	walk->out.sp = registers->sp;
	walk->bx = registers->bx;
	walk->bp = registers->bp;
	walk->dx = registers->dx;
	walk->out.trace = (struct walker_trace){ 0 };
	walk->out.global = 0;
	walk->out.count = 0;
	walk->frames = 0;
	views_forget(&walk->views);
	walk->wake = false;
}

/* A coroutine's resumer, or whatever else is running Lua farther up the C stack. */
static long walk_outer_thread(uint32_t index, struct walk **context)
{
	struct walk *walk = *context;

	if (walk->outcome == WALKER_CUT ||
	    !find_thread(walk, walk->cursor + walk->vm.cframe_size, OUTER_REACH))
		return LOOP_DONE;
	list_cframes(walk);
	walk_waiting_thread(walk);
	emit(walk, WALKER_THREAD_END, 0, index + 1 < MAX_THREADS ? walk->outcome : WALKER_CUT);
	return LOOP_ON;
}

static __always_inline void walk_threads(struct walk *walk)
{
	if (!find_innermost_thread(walk))
		return;
	walk->out.global = walk->thread.global;
	list_cframes(walk);
	walk_running_thread(walk);
	emit(walk, WALKER_THREAD_END, 0, walk->outcome);
	bpf_loop(MAX_THREADS, walk_outer_thread, &walk, 0);
}

/* A wake-up costs the target more than the walk, so the reader mostly comes by itself. */
static __always_inline void send_stack(struct walk *walk)
{
	const uint32_t zero = 0;
	const bool wake = walk->wake ||
			  bpf_ringbuf_query(&records, BPF_RB_AVAIL_DATA) > WALKER_RING_BYTES / 4;
	uint64_t count = walk->out.count;
	uint64_t *dropped;

	if (count > WALKER_MAX_ENTRIES)
		return;
	walk->out.end_time = bpf_ktime_get_ns();
	if (!bpf_ringbuf_output(&records, &walk->out,
				offsetof(struct walker_stack, entries) +
					count * sizeof(struct walker_entry),
				wake ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP))
		return;
	dropped = bpf_map_lookup_elem(&drops, &zero);
	if (dropped)
		__sync_fetch_and_add(dropped, 1);
}

static __noinline int on_sample(bool with_forks)
{
	const uint32_t zero = 0;
	struct task_struct *task = bpf_get_current_task_btf();
	struct walker_header header = { .type = WALKER_STACK, .time = bpf_ktime_get_ns() };
	const struct walker_layout *layout = identify(task, with_forks, &header);
	struct walk *walk = bpf_map_lookup_elem(&walks, &zero);

	if (!layout || !walk)
		return KEEP_SAMPLE;
	walk->vm = *layout;
	walk->out.header = header;
	begin_walk(walk, task);
	walk_threads(walk);
	/* An empty stack is sent too, so that its sample is not paired with a neighbour's. */
	if (walk->out.count || header.pid == header.layout_pid)
		send_stack(walk);
	return KEEP_SAMPLE;
}

// cppcheck-suppress unknownMacro
SEC("perf_event")
int on_counter(void *context UNUSED)
{
	return on_sample(true);
}

/*
 * A program on a tracepoint or a probe runs for every process, whichever event it was given to,
 * and its verdict binds every user of that tracepoint. So these touch only the processes that
 * were named to us.
 */
SEC("tracepoint")
int on_tracepoint(void *context UNUSED)
{
	return on_sample(false);
}

SEC("kprobe")
int on_probe(void *context UNUSED)
{
	return on_sample(false);
}

char LICENSE[] SEC("license") = "Dual MIT/GPL";
