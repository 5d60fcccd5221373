/* Where a followed process's journal lies, and the records that begin and end its parts. */
#ifndef PERFMAP_FOLLOW_JOURNAL_H
#define PERFMAP_FOLLOW_JOURNAL_H

#include "lib/follow/follower.h"

/* Continues the journal of this very process if there is one, and replaces any other. */
bool followed_journal_open(struct followed *process, const struct follower *follower, uint64_t time,
			   struct error *err);

void followed_journal_start(struct followed *process);
void followed_journal_stop(struct followed *process, const char *reason);

#endif
