/* The processes of a recording, and what each of them runs, as both change. */
#ifndef PERFMAP_RECORD_TARGETS_H
#define PERFMAP_RECORD_TARGETS_H

#include "lib/runtime/recognise.h"
#include "perf-scripts/record/archive.h"

enum attachment {
	ATTACHMENT_NONE,
	ATTACHMENT_PRELOADING, /* a launched Node, which should load the agent by itself */
	ATTACHMENT_PRELOADED,
	ATTACHMENT_WANTED,
	ATTACHMENT_BUSY,
	ATTACHMENT_DONE,
	ATTACHMENT_FAILED,
};

struct target {
	struct process process;
	struct place map; /* held, so that a container's map can be saved after its end */
	unsigned int runtimes;
	enum attachment node, lua;
	bool named;	      /* by the user, rather than found */
	bool leased;	      /* perfmap-inject has been run on it */
	bool refused;	      /* the kernel will not let us sample it */
	uint64_t cpu_at_exec; /* in clock ticks */
	uint64_t program;     /* changes with each exec */
	uint64_t code_kib;    /* changes when it loads a library */
	uint64_t changed;     /* when it last did an exec */
	uint64_t looked;
};

struct targets {
	VEC(struct target) all;
	struct archive *archive;
	struct recogniser recogniser;
	const struct process *root; /* its descendants are targets, though it is none; or NULL */
	pid_t self;		    /* it and its descendants are never found by way of a parent */
	const char *preloaded;	    /* the loader's folder, or NULL */
	bool follow;
	size_t ever_added;
	uint64_t newest_pid; /* of the machine, when children were last looked for */
	unsigned int searches_left;
};

/* Adding one twice is harmless. */
bool targets_add(struct targets *targets, pid_t pid, bool named, struct error *err);

/* Finds new processes, exits, execs and newly loaded runtimes. Pointers to targets do not last. */
void targets_refresh(struct targets *targets);

/* The target with this PID, or NULL. */
struct target *targets_find(const struct targets *targets, pid_t pid);

unsigned int targets_runtimes(const struct targets *targets);

/* Saves their logs to the archive, and lets go of them. */
void targets_archive(struct targets *targets);
void targets_deinit(struct targets *targets);

#endif
