/* What /proc/self says. Nothing here takes a lock, so any thread may ask at any time. */
#ifndef PERFMAP_INJECT_AGENT_SYS_PROC_SELF_H
#define PERFMAP_INJECT_AGENT_SYS_PROC_SELF_H

#include "inject/agent/sys/syscalls.h"
#include "inject/limits/room.h"

struct task_status {
	pid_t tid; /* in our PID namespace, which need not be that of /proc */
	bool running;
	uint64_t pending_signals;
	uint64_t blocked_signals;
};

/* A `task` is a thread's name in /proc/self/task. */
bool self_task_status(pid_t task, struct task_status *out);

bool self_task_is_running(pid_t task);

enum task_wait {
	TASK_BUSY,	/* running, or in a call that a signal handler does not upset */
	TASK_POLLING,	/* in libuv's wait for events */
	TASK_SENSITIVE, /* in a call that a signal would cut short, such as a sleep */
};

enum task_wait self_task_wait(pid_t task);

struct room self_room(void);

/* How far our time namespace has put CLOCK_MONOTONIC ahead. */
int64_t self_clock_shift(void);

#endif
