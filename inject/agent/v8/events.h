/* V8's code events, turned into records. */
#ifndef PERFMAP_INJECT_AGENT_V8_EVENTS_H
#define PERFMAP_INJECT_AGENT_V8_EVENTS_H

#include "inject/agent/logs/queue.h"
#include "inject/agent/v8/api.h"
#include "lib/base/text.h"

/* Before logging starts. It finds out whether this V8's objects can be read. */
void events_init(void);

/* False if a seccomp filter forbids sys_read_memory(). */
bool events_may_read_heap(void);

/* Adds the journal's line that says why code is not described, if that is so. */
void events_add_caveat(struct text *journal);

/* False for an event that is of no use to us. */
bool event_to_record(const struct code_event *event, struct record *out);

/*
 * Makes the payload of a code record: its name, then the lines that describe it. Those are left out
 * where they would take the queue's last half. `tid` is the isolate's thread.
 */
void event_add_payload(const struct code_event *event, pid_t tid, const struct queue *queue,
		       struct record *record, struct text *payload);

/*
 * Sends the isolate's events to the session's queue. On the isolate's thread. Once logging has
 * stopped the hook removes itself, when it is next called.
 */
void events_hook(struct isolate *isolate, int options);

#endif
