/* What --follow keeps for each LuaJIT process, beside what lib/follow does. */
#ifndef PERFMAP_LUAJIT_FOLLOW_FOLLOW_H
#define PERFMAP_LUAJIT_FOLLOW_FOLLOW_H

#include "perfmap-gen/luajit/discover/target.h"
#include "perfmap-gen/luajit/follow/bursts.h"
#include "perfmap-gen/luajit/follow/stacks.h"

/* The follower's context. */
struct session {
	const struct settings *settings;
	struct stack_writer stacks;
	struct bursts bursts;
};

/* A struct followed's state. */
struct watched {
	struct target target;
	uint64_t interpreter; /* the one that the journal has */
	uint64_t caught_up;   /* when a stack last made us look, on the walker's clock */
	uint64_t stepped;     /* when its survey last went on */
	uint64_t survey_due;
	uint64_t search_due; /* with the walker, other surveys only look for names */
	uint64_t interval;   /* between surveys; it grows while they find nothing */
	uint64_t blacklist_due;
	bool was_warned;
};

static inline struct session *session_of(const struct follower *follower)
{
	return follower->context;
}

static inline struct watched *watched_of(const struct followed *process)
{
	return process->state;
}

static inline struct target *target_of(const struct followed *process)
{
	return &watched_of(process)->target;
}

/* Writes what has changed in a process, and tells the walker. */
void publish(struct follower *follower, struct followed *process);

/* These fill the struct follow_runtime. */
void receive_record(struct follower *follower, struct followed *process,
		    const struct walker_header *record, size_t size);
uint64_t survey_next(struct follower *follower);
void survey_at_end(struct follower *follower, struct followed *process);

#endif
