/*
 * V8 walks its whole heap to list existing code, which takes a second on a large one. So a
 * copy-on-write child does it, and the target pauses only for the fork. One child at a time.
 */
#ifndef PERFMAP_INJECT_AGENT_LISTING_SNAPSHOT_H
#define PERFMAP_INJECT_AGENT_LISTING_SNAPSHOT_H

#include "inject/agent/logs/queue.h"
#include "inject/agent/threads/thread.h"
#include "inject/agent/v8/api.h"

/* For the agent's thread. */

/* Does the slow work that a fork needs. False while another snapshot is under way. */
bool snapshot_prepare(void);

/* Logs what the child has listed so far. False while it runs on: what follows it has to wait. */
bool snapshot_collect(const struct record *record, enum outcome *outcome);

bool snapshot_is_running(void);

/* Frees what was prepared, and ends a child. Leaves alone one that a visitor is just making. */
void snapshot_deinit(void);

/* For visitors. A reservation is followed by one of the other two. */

bool snapshot_reserve(void);
void snapshot_release(void);
/* Posts a snapshot record, also when the fork fails. */
void snapshot_take(struct thread *thread, struct isolate *isolate, bool trial);

#endif
