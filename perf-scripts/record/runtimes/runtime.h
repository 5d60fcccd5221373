/*
 * What perfmap-record needs to know of a runtime. Each has a folder here, and a line in table.def.
 *
 * A runtime gets its names in one of two ways. A follower is a program that only reads the targets,
 * and walks their stacks with BPF; recorder/follower.h has its protocol. An agent is loaded into
 * each target. A runtime with neither is only sampled.
 */
#ifndef PERFMAP_RECORD_RUNTIME_H
#define PERFMAP_RECORD_RUNTIME_H

#include "perf-scripts/record/cli/settings.h"
#include "perf-scripts/record/targets/targets.h"

#define MOST_RUNTIMES 8

/* How a launched command loads an agent by itself. All zeroes is none. */
struct preload {
	char folder[PATH_MAX];
	const char *variable; /* the agent's; NULL if it is not offered */
	struct text words;    /* which go before the variable's own value */
};

/* The agents of one recording. The runtime defines it. */
struct agents;

struct agent_operations {
	const char *variable; /* through which a launched command loads it */

	/* In the user's process, before and after a launched command runs. */
	bool (*offer)(const struct settings *settings, struct preload *preload, struct error *err);
	void (*withdraw)(const char *folder, const struct process *keeper);

	/* In the recorder. `folder` is the preload's, or "". NULL when memory runs out. */
	struct agents *(*start)(const struct settings *settings, struct targets *targets,
				const char *folder);
	void (*add)(struct agents *agents, const struct target *target);
	/* Does what is due, and never waits. Returns how many attaches are worth waiting for. */
	size_t (*work)(struct agents *agents);
	/* Returns once nothing logs for us any more and the journals are saved, and frees it. */
	void (*finish)(struct agents *agents);

	/* For --dry-run: the command that starts or stops them, if there is one. */
	void (*describe)(struct words *out, const struct settings *settings,
			 const struct targets *targets, bool starts);
};

struct runtime_support {
	enum runtime id;
	const char *language; /* for messages: "JS" */

	const char *follower;		      /* its program, or NULL */
	const char *walker;		      /* for bundle_stacks() */
	const char *follower_option;	      /* one of our options that it takes too, or NULL */
	bool follows_without_bpf;	      /* it then still names the innermost frame */
	bool shows_stacks;		      /* with --stacks, it prints where a target stands */
	bool runs_in_forks;		      /* else a fork is only on its way to an exec */
	const struct agent_operations *agent; /* or NULL */
	const char *advice;		      /* where there is neither: how to get names */

	/* Bytes of stack that each sample needs, under the follower and under the agent. */
	uint32_t follower_stack_dump, agent_stack_dump;
	const char *without_stack_dump; /* what is lost then */
	const char *registers; /* what its names then depend on, for --user-regs; or NULL */

	/* Gives perf's options for --alloc. NULL if the runtime's allocations cannot be sampled. */
	bool (*allocation_event)(const struct targets *targets, struct words *out,
				 struct error *err);
};

/* Ends with NULL. Followers start in this order. */
extern const struct runtime_support *const runtimes[MOST_RUNTIMES + 1];

#endif
