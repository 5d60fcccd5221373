#include "inject/agent/v8/events.h"

#include "inject/agent/session.h"

/* Spares an isolate a flood of requests. Two that take turns get a few extra, which do no harm. */
static _Atomic(struct isolate *) unhooking;

void event_add_payload(const struct code_event *event, const struct v8_describer *describer,
		       struct text *payload)
{
	const struct v8_event facts = { .start = event->start,
					.size = event->size,
					.script = (uintptr_t)event->script,
					.name = { event->name,
						  MIN(event->name_size, MAX_NAME_SIZE) },
					.is_bytecode = event->code_type == V8_BYTECODE };

	text_add(payload, facts.name);
	if (describer->heap && event->code_type != V8_WASM_CODE)
		v8_describe_event(describer, &facts, payload);
}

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
		out->name_size = MIN(event->name_size, MAX_NAME_SIZE);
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

/* A description is left out where it would take the queue's last half. The name must get through.
 */
static void post_code(const struct code_event *event, struct record *record)
{
	const struct v8_describer describer = reader_describer(event->isolate, sys_gettid());
	CLEANUP(text_deinit) struct text payload = { 0 };
	bool whole;

	event_add_payload(event, &describer, &payload);
	whole = !payload.failed &&
		queue_backlog(session.queue) + payload.size <= session.queue->size / 2;
	if (!whole)
		reader_forget();
	record->payload_size = (uint32_t)(whole ? payload.size : record->name_size);
	session_post(record, whole ? payload.data : event->name);
}

/* Runs before the code can, at its new address too; moves come from the collector's threads. */
static void on_code_event(const struct code_event *event)
{
	struct record record;

	if (!event_to_record(event, &record))
		return;
	if (session_enter()) {
		int saved = errno;

		record.time = monotonic_ns();
		if (record.kind == RECORD_MOVE)
			session_post(&record, NULL);
		else
			post_code(event, &record);
		errno = saved;
		session_leave();
	} else if (record.kind != RECORD_MOVE &&
		   atomic_exchange(&unhooking, event->isolate) != event->isolate) {
		/* We cannot unhook here: that would free the logger that V8 is calling. */
		v8_request_interrupt(event->isolate, unhook, NULL);
	}
}

void events_hook(struct isolate *isolate, int options)
{
	unhooking = NULL;
	v8_set_code_handler(isolate, options, on_code_event);
}
