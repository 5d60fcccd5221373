/* The one perfmap-luajit that follows every LuaJIT of a recording, and walks their stacks. */
#ifndef PERFMAP_RECORD_LUA_H
#define PERFMAP_RECORD_LUA_H

#include "lib/base/text.h"
#include "perf-scripts/record/child.h"
#include "perf-scripts/record/command.h"
#include "perf-scripts/record/files.h"

/* All zeroes is none. */
struct follower {
	int channel; /* its stdin and stdout */
	bool started;
	size_t unanswered;
	struct text answers; /* read, but not yet taken */
};

/* `perf` is the PID of the perf whose samples get Lua stacks, as text; NULL for no stacks. */
void follower_words(struct words *out, const struct files *files, const char *perf);

/*
 * Forks the process that will become perfmap-luajit, which first forks the command, if one is
 * given: under Yama a user may read only descendants.
 */
bool follower_fork(struct follower *follower, const struct files *files, struct command *command,
		   struct error *err);

/* Returns once the walker is attached to that perf; 0 asks for none. */
bool follower_start(struct follower *follower, pid_t perf, struct error *err);

bool follower_add(struct follower *follower, pid_t pid);

/* The next PID that could not be followed, or 0. With `wait`, not 0 until all are answered. */
pid_t follower_next_failure(struct follower *follower, bool wait);

/* Returns once its files are complete. */
void follower_finish(struct follower *follower);

#endif
