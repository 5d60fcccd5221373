/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What every stack walker in the kernel and its follower in user space tell each other. */
#ifndef PERFMAP_FOLLOW_BPF_PROTOCOL_H
#define PERFMAP_FOLLOW_BPF_PROTOCOL_H

#include <stdint.h>

#define WALKER_MAX_PROCESSES 4096
/* How many walkers can share one perf's events. */
#define WALKER_SLOTS 4U

struct walker_settings {
	uint32_t pid_namespace; /* the inode of the namespace in which processes are numbered */
	uint32_t slot;		/* this walker's place among those that share the events */
};

/* Starts every record. The types are the runtime's own. */
struct walker_header {
	uint32_t type;
	uint32_t pid;
	uint32_t layout_pid; /* the parent, for a fork that has no layout of its own yet */
	uint32_t tid;
	uint64_t time;
};

#endif
