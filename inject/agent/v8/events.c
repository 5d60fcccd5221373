#include "inject/agent/v8/events.h"

#include "inject/agent/session.h"

/* Spares an isolate a flood of requests. Two that take turns get a few extra, which do no harm. */
static _Atomic(struct isolate *) unhooking;

bool event_to_record(const struct code_event *event, struct record *out)
{
	if (event->type != V8_CODE_ADDED && event->type != V8_CODE_MOVED)
		return false;
	*out = (struct record){ .address = event->start, .size = event->size };
	if (event->type == V8_CODE_MOVED) {
		out->kind = RECORD_MOVE;
		out->new_address = event->new_start;
	} else {
		out->kind = event->code_type == V8_BYTECODE ? RECORD_BYTECODE : RECORD_CODE;
		out->payload_size = (uint32_t)MIN(event->name_size, MAX_PAYLOAD);
	}
	return event->size && event->size <= UINT32_MAX;
}

static void unhook(struct isolate *isolate, void *unused)
{
	(void)unused;
	unhooking = NULL;
	if (!session.logging)
		v8_set_code_handler(isolate, V8_NEW_CODE_ONLY, NULL);
}

/* Runs before the code can, at its new address too; moves come from the collector's threads. */
static void on_code_event(const struct code_event *event)
{
	struct record record;

	if (!event_to_record(event, &record))
		return;
	if (session.logging) {
		record.time = monotonic_ns();
		session_post(&record, record.payload_size ? event->name : NULL);
	} else if (record.kind != RECORD_MOVE &&
		   atomic_exchange(&unhooking, event->isolate) != event->isolate) {
		/* Not here and now: V8 is in the middle of a call to the logger that would go. */
		v8_request_interrupt(event->isolate, unhook, NULL);
	}
}

void events_hook(struct isolate *isolate, int options)
{
	unhooking = NULL;
	v8_set_code_handler(isolate, options, on_code_event);
}
