#include "inject/agent/v8/events.h"

#include "inject/agent/session.h"

/* Spares an isolate a flood of requests. Two that take turns get a few extra, which do no harm. */
static _Atomic(struct isolate *) unhooking;

static bool may_read;

void events_init(void)
{
	may_read = !(session.orders.flags & ORDER_NO_HEAP_READS);
}

bool events_may_read_heap(void)
{
	return may_read;
}

void events_add_caveat(struct text *journal)
{
	(void)journal;
}

void event_add_payload(const struct code_event *event, pid_t tid, const struct queue *queue,
		       struct record *record, struct text *payload)
{
	(void)tid;
	text_add(payload, (struct span){ event->name, record->name_size });
	if (queue_backlog(queue) + payload->size > queue->size / 2)
		text_truncate(payload, record->name_size);
	record->payload_size = (uint32_t)payload->size;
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

static void post(const struct code_event *event, struct record *record)
{
	CLEANUP(text_deinit) struct text payload = { 0 };

	record->time = monotonic_ns();
	if (record->kind != RECORD_MOVE)
		event_add_payload(event, sys_gettid(), session.queue, record, &payload);
	if (record->kind != RECORD_MOVE && record->payload_size < record->name_size)
		session_fail(FAULT_MEMORY);
	else
		session_post(record, payload.data);
}

/* Runs before the code can, at its new address too; moves come from the collector's threads. */
static void on_code_event(const struct code_event *event)
{
	struct record record;

	if (!event_to_record(event, &record))
		return;
	if (session_enter()) {
		int saved = errno;

		post(event, &record);
		errno = saved;
		session_leave();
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
