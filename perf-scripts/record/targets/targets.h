/* The processes of a recording, and what each of them runs, as both change. */
#ifndef PERFMAP_RECORD_TARGETS_H
#define PERFMAP_RECORD_TARGETS_H

#include "lib/runtime/recognise.h"
#include "perf-scripts/record/output/archive.h"

struct target {
	struct process process;
	struct place map; /* held, so that a container's map can be saved after its end */
	/* Each of these is a sum of enum runtime. An exec clears them. */
	unsigned int runtimes;
	unsigned int handed_over;  /* to a follower or an agent */
	unsigned int unreadable;   /* their follower has given up */
	bool has_journal;	   /* so its plain map need not be saved */
	bool is_bare_fork;	   /* it has done no exec since it was forked */
	bool named;		   /* by the user, rather than found */
	bool refused;		   /* the kernel will not let us sample it */
	bool joined;		   /* it descends from no target, so it inherited no perf event */
	bool is_familiar;	   /* an earlier window has said what there is to say about it */
	uint64_t cpu, cpu_at_exec; /* user time, in clock ticks */
	uint64_t program;	   /* changes with each exec */
	uint64_t code_kib;	   /* changes when it loads a library */
	uint64_t changed;	   /* when it last did an exec */
	uint64_t looked;
};

struct targets {
	VEC(struct target) all;
	struct archive *archive; /* NULL if nothing is to be saved */
	struct recogniser recogniser;
	struct process root; /* its descendants are targets, though it is none; or all zeroes */
	pid_t self;	     /* it and its descendants are never found by way of a parent */
	bool follow;
	bool missed_one; /* a process that the user named will lack its samples or its names */
	size_t ever_added;
	uint64_t last_change; /* the latest `changed` of any target */
	uint64_t newest_pid;  /* of the machine, when children were last looked for */
	unsigned int searches_left;
};

/* Adding one twice is harmless. */
bool targets_add(struct targets *targets, pid_t pid, bool named, struct error *err);

/* Finds new processes, exits, execs and newly loaded runtimes. Pointers to targets do not last. */
void targets_refresh(struct targets *targets);

/* The target with this PID, or NULL. */
struct target *targets_find(const struct targets *targets, pid_t pid);

unsigned int targets_runtimes(const struct targets *targets);

/* The same; but with none yet, every runtime that their children may bring. */
unsigned int targets_expected_runtimes(const struct targets *targets);

/* From now on, the archive holds the files that the targets map, and gets their perf maps. */
void targets_use_archive(struct targets *targets, struct archive *archive);

/* Saves their perf maps first, if there is an archive. */
void targets_deinit(struct targets *targets);

#endif
