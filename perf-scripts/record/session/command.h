/*
 * The user's command, held before its exec until perf is ready. It runs as the user, in the user's
 * process group, under a keeper that adopts its orphans: so everything that it ever starts is found
 * below the keeper, whoever the keeper's own parent is.
 */
#ifndef PERFMAP_RECORD_COMMAND_H
#define PERFMAP_RECORD_COMMAND_H

#include "perf-scripts/record/runtimes/runtime.h"

#include <signal.h>

struct command {
	char **argv;
	const struct preload *preload; /* what to add to its environment, or NULL */
	bool stdout_is_taken;	       /* by the recording */
	sigset_t signal_mask;	       /* as we got it */
	bool ignores_children;	       /* SIGCHLD was ignored when we started */
	int channel;		       /* readable once it has ended */
	int far_end;
	struct process process;
	struct process keeper;
	bool released, ended;
	int status;
};

/* Checks that the program exists, and makes the channel. */
bool command_prepare(struct command *command, struct error *err);
/*
 * Forks the keeper, from this process or from a child of it. `withheld` is a descriptor whose end
 * someone will wait for, or -1: close-on-exec is not enough for a command that may never run.
 */
void command_fork(struct command *command, int withheld);
/* Back in the first process, learns who they are. */
bool command_meet(struct command *command, struct error *err);

void command_release(struct command *command);

/* Passes on a signal that we got, unless it was for our whole group, which includes the command. */
void command_forward(const struct command *command, int signal);

/* Waits for its status. */
void command_wait(struct command *command);

/* Ends a command that was never released, which so never runs. */
void command_cancel(struct command *command);

/* Safe on all zeroes. */
void command_deinit(struct command *command);

#endif
