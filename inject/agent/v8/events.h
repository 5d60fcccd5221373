/* V8's code events, turned into records. */
#ifndef PERFMAP_INJECT_AGENT_V8_EVENTS_H
#define PERFMAP_INJECT_AGENT_V8_EVENTS_H

#include "inject/agent/logs/queue.h"
#include "inject/agent/v8/api.h"
#include "inject/agent/v8/reader.h"

/* False for an event that is of no use to us. */
bool event_to_record(const struct code_event *event, struct record *out);

/* Adds the payload of a code record: its name, then the lines that describe it. */
void event_add_payload(const struct code_event *event, const struct v8_describer *describer,
		       struct text *payload);

/*
 * Sends the isolate's events to the session's queue. On the isolate's thread. Once logging has
 * stopped the hook removes itself, when it is next called.
 */
void events_hook(struct isolate *isolate, int options);

#endif
