/*
 * --follow, for any runtime: keeps the journals of some processes up to date, and the file of the
 * stacks that a BPF walker sends for each of perf's samples. The runtime fills a struct
 * follow_runtime and calls follow(); signals, exits, execs, forks and files are handled here.
 *
 * With --serve, perfmap-record drives it. We print "ready" once the walker is attached, or "ready
 * without-walker". Then each line of stdin is a PID, and gets one answer: "PID on" when every later
 * sample will have its stack, "PID waiting" if it has no VM yet, or "PID failed". We end with
 * stdin.
 */
#ifndef PERFMAP_FOLLOW_FOLLOWER_H
#define PERFMAP_FOLLOW_FOLLOWER_H

#include "lib/follow/log.h"
#include "lib/follow/options.h"
#include "lib/follow/walker.h"
#include "lib/remote/remote.h"

struct followed {
	struct process process;
	struct remote remote;
	struct log journal;
	void *state;	       /* the runtime's: zeroed at first, and again after an exec */
	uint64_t started;      /* when its journal did; 0 before follower_start_journal() */
	unsigned int requests; /* that wait for follower_answer() */
	bool is_walked;	       /* the walker has its layout, or had it from its parent */
	bool is_fork;	       /* nobody asked for it */
	bool has_failed;
};

struct follower {
	const struct follow_runtime *runtime;
	const struct follow_settings *settings;
	void *context; /* as given to follow() */
	VEC(struct followed *) processes;
	struct memory *memory;	/* one cache for all of them: see follower_look() */
	struct walker *walker;	/* or NULL */
	struct error no_walker; /* why, until that has been told */
	struct log stacks;	/* open if there is a walker; add whole records to `pending` */
	unsigned int followed;	/* processes that got a journal */
	unsigned int failures;
	int64_t clock_offset; /* of our time namespace, which the walker is not in */
	bool is_ending;
};

struct follow_runtime {
	const char *name;     /* in a journal's header */
	const char *language; /* in messages: "Lua" */
	/* A journal is DIR/PID-START.SUFFIX with --journal-dir, such as "lua.journal". */
	const char *journal_suffix;
	/* Otherwise it is /tmp/perf-PID.journal, unless this gives another suffix. May be NULL. */
	const char *(*suffix_in_tmp)(const struct followed *process);
	const char *stacks_magic;
	uint32_t stacks_version;
	/* What is lost without the walker, to be told once a VM is found. NULL: tell at once. */
	const char *without_walker;
	struct span (*walker_image)(void);
	size_t state_size;

	/* Someone asks for the process, perhaps again; or it has a new program. Answer now or
	 * later. */
	void (*request)(struct follower *follower, struct followed *process);
	/*
	 * A fork has sent its first record, by its parent's layout. If this is NULL, the records of
	 * forks are dropped until they are asked for.
	 */
	void (*inherit)(struct follower *follower, struct followed *fork,
			const struct followed *parent);
	/* A record of the walker, whose size is not checked beyond the header. */
	void (*receive)(struct follower *follower, struct followed *process,
			const struct walker_header *record, size_t size);
	/* A quick look, at most every 40 ms, or 10 ms without the walker. May be NULL. */
	void (*poll)(struct follower *follower, struct followed *process);
	/* A few milliseconds of longer work. Returns when more is due. May be NULL. */
	uint64_t (*work)(struct follower *follower);
	/* We are about to end, and the process lives: the last chance to read it. May be NULL. */
	void (*last_look)(struct follower *follower, struct followed *process);
	/* No more records will come for this program. Write what is left, and free the state's
	 * parts. */
	void (*end)(struct follower *follower, struct followed *process);
};

/* Runs until it is told to end, and returns the exit status. */
int follow(const struct follow_runtime *runtime, const struct follow_settings *settings,
	   void *context);

/* What this thread has used, by which a runtime paces its work. */
uint64_t cpu_time_ns(void);

/* Starts a new look at a process's memory. */
struct memory *follower_look(struct follower *follower, struct followed *process);

/* Has the walker, if there is one, walk the process. `layout` is a struct walker_layout. */
void follower_walk(struct follower *follower, struct followed *process, const void *layout);

/* Answers those who wait for the process: "on" or "waiting". */
void follower_answer(const struct follower *follower, struct followed *process, const char *word);
/* Reports the error, and has the process dropped, with the answer "failed". */
void follower_fail(struct follower *follower, struct followed *process, const struct error *err);

/*
 * Opens the process's journal if need be, and marks it as valid from `time`. Records are then added
 * to its `pending`, and are written after each callback. A journal that is full is closed.
 */
bool follower_start_journal(struct follower *follower, struct followed *process, uint64_t time,
			    struct error *err);

#endif
