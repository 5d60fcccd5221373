/* V8's code events, turned into records. */
#ifndef PERFMAP_INJECT_AGENT_V8_EVENTS_H
#define PERFMAP_INJECT_AGENT_V8_EVENTS_H

#include "inject/agent/logs/queue.h"
#include "inject/agent/v8/api.h"

/* False for an event that is of no use to us. The name, if any, is `event->name`. */
bool event_to_record(const struct code_event *event, struct record *out);

/*
 * Sends the isolate's events to the session's queue. On the isolate's thread. Once logging has
 * stopped the hook removes itself, when it is next called.
 */
void events_hook(struct isolate *isolate, int options);

#endif
