/* Keeps the journals of some processes, and the file of their stacks, up to date. */
#ifndef PERFMAP_LUAJIT_FOLLOWER_H
#define PERFMAP_LUAJIT_FOLLOWER_H

#include "perfmap-gen/luajit/stacks.h"
#include "perfmap-gen/luajit/target.h"
#include "perfmap-gen/luajit/walker.h"

struct followed {
	struct target target;
	struct log journal;
	uint64_t started;     /* when its journal did; 0 until it has a VM */
	uint64_t interpreter; /* the one that the journal has */
	uint64_t caught_up;   /* when a stack last made us look, on the walker's clock */
	uint64_t stepped;     /* when its survey last went on */
	uint64_t survey_due;
	uint64_t search_due;   /* with the walker, other surveys only look for names */
	uint64_t interval;     /* between surveys; it grows while they find nothing */
	unsigned int requests; /* that wait for the end of a survey */
	bool is_fork;	       /* nobody asked for it */
	bool has_failed;
	bool was_warned;
};

struct follower {
	const struct settings *settings;
	VEC(struct followed *) processes;
	struct memory *memory;
	struct walker *walker;	/* or NULL */
	struct error no_walker; /* why; it is told once there is Lua to miss it for */
	struct stacks stacks;
	unsigned int followed; /* processes that got a journal */
	unsigned int failures;
	int64_t clock_offset; /* of our time namespace, which the walker is not in */
	bool is_ending;
};

/* Goes on without the walker if that cannot be had. */
bool follower_init(struct follower *follower, const struct settings *settings, struct error *err);
/* Takes a last look at each process, and closes the files. Safe on all zeroes. */
void follower_finish(struct follower *follower);

struct followed *follower_find(const struct follower *follower, pid_t pid);
/* Finds it or adds it, and has it surveyed at once. NULL on failure. */
struct followed *follower_add(struct follower *follower, pid_t pid, struct error *err);

/* Fetches the walker's records, and says whether more are waiting. */
bool follower_drain(struct follower *follower);
/* A quick look at every process, for its traces. Drops those that have exited or failed. */
void follower_poll(struct follower *follower);

/* Writes what has changed in a process, and tells the walker. */
void follower_publish(struct follower *follower, struct followed *process);
/* Reports the error, and has the process dropped. */
void follower_fail(struct follower *follower, struct followed *process, const struct error *err);

/* With --serve, gives one answer. */
void follower_answer(const struct follower *follower, pid_t pid, const char *word);

/* The walker's receiver, whose context is the follower. */
void follower_receive(void *context, const struct walker_header *record);

/* Spends a few milliseconds on the survey that is due first. Returns when the next is due. */
uint64_t follower_survey(struct follower *follower);
void follower_survey_at_end(struct follower *follower, struct followed *process);

#endif
