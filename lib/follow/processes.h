/* The steps of the --follow loop, each over all of the followed processes. */
#ifndef PERFMAP_FOLLOW_PROCESSES_H
#define PERFMAP_FOLLOW_PROCESSES_H

#include "lib/follow/follower.h"

/* Takes one whose runtime, settings and context are set. Goes on if the walker cannot be had. */
bool follower_init(struct follower *follower, struct error *err);
/* Takes a last look at each process, and closes the files. Safe after a failed init. */
void follower_finish(struct follower *follower);

void follower_request(struct follower *follower, pid_t pid);
/* Fetches the walker's records, and says whether more are waiting. */
bool follower_drain(struct follower *follower);
/* A quick look at every process. Drops those that have exited or failed. */
void follower_poll(struct follower *follower);
void follower_write_journals(struct follower *follower);

#endif
