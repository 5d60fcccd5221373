#include "inject/agent/listing/lister.h"

#include "inject/agent/v8/events.h"
#include "inject/agent/v8/reader.h"
#include "lib/v8/regexp.h"

#define SCAN_CHUNK (4 * KIB)
/* V8 fills its code range from the start, so a gap of this size is the end of the code. */
#define SCAN_GAP (16 * MIB)
/* After an exec nobody empties the queue, and nobody kills us. */
#define SEND_PATIENCE (30 * NS_PER_SECOND)

static struct {
	const struct child_job *job;
	struct v8_describer describer;
	struct v8_regexps regexps;
	bool has_regexps;
	struct u64map listed; /* the starts of machine code */
	bool failed;
} lister;

/* The parent empties the queue while we wait. Most of it is kept free for a huge script's record.
 */
static void send(struct record *record, const struct text *payload)
{
	struct queue *queue = lister.job->queue;
	uint64_t waited = 0;

	record->payload_size = (uint32_t)payload->size;
	lister.failed |= payload->failed;
	while (!lister.failed && (queue_backlog(queue) > queue->size / 16 ||
				  !queue_push(queue, record, payload->data))) {
		sys_sleep(NS_PER_MS);
		waited += NS_PER_MS;
		lister.failed = waited > SEND_PATIENCE;
	}
}

static bool add_regexp_name(const struct code_event *event, struct text *out)
{
	struct v8_heap *heap = lister.describer.heap;

	if (!heap || !v8_regexp_is_unnamed((struct span){ event->name, event->name_size }))
		return false;
	if (!lister.has_regexps)
		vec_for_each(range, &lister.job->memory->heap)
			v8_regexps_scan(&lister.regexps, heap, range->start,
					range->end - range->start);
	lister.has_regexps = true;
	if (v8_regexps_add_name(&lister.regexps, heap, event->start, out))
		return true;
	text_truncate(out, 0);
	return false;
}

static void on_event(const struct code_event *event)
{
	CLEANUP(text_deinit) struct text payload = { 0 };
	struct record record;

	if (!event_to_record(event, &record))
		return;
	if (record.kind == RECORD_MOVE) {
		if (u64map_remove(&lister.listed, record.address))
			lister.failed |= !u64map_set(&lister.listed, record.new_address, true);
	} else if (add_regexp_name(event, &payload)) {
		text_truncate(&payload, record.name_size = MIN(payload.size, MAX_NAME_SIZE));
	} else {
		event_add_payload(event, &lister.describer, &payload);
	}
	if (record.kind == RECORD_CODE)
		lister.failed |= !u64map_set(&lister.listed, record.address, true);
	send(&record, &payload);
}

/* Dead code can still look whole, but must never hide live code that has taken part of its place.
 */
static bool holds_listed_code(const struct v8_instructions *code, uint32_t alignment)
{
	for (uint64_t at = code->start; at < code->start + code->size; at += alignment)
		if (u64map_find(&lister.listed, at))
			return true;
	return false;
}

static void list_if_left_out(struct v8_heap *heap, uint64_t start)
{
	CLEANUP(text_deinit) struct text payload = { 0 };
	AUTO_FREE struct v8_lines *lines = NULL;
	struct record record = { .kind = RECORD_CODE, .address = start };
	struct v8_instructions code;
	struct v8_function function;

	if (!v8_code_at(heap, start, &code) || !code.shared || !code.size ||
	    holds_listed_code(&code, heap->layout.code_alignment) ||
	    !v8_function_read(heap, code.shared, &function))
		return;
	lines = v8_lines_read(heap, &function.script);
	if (!lines || !v8_add_log_name(heap, &function, lines, code.tier, &payload) ||
	    payload.size > MAX_NAME_SIZE)
		return;
	record.size = code.size;
	record.name_size = payload.size;
	v8_describe(&lister.describer, &function, &code, start, &payload);
	send(&record, &payload);
}

/*
 * V8 lists only the optimised code that some function object points to. That leaves out code that a
 * loop entered by on-stack replacement, and that of closures of which none exists just now.
 */
static void list_left_out(struct v8_heap *heap)
{
	const struct v8_layout *layout = &heap->layout;
	uint64_t words[SCAN_CHUNK / V8_WORD], start, last_seen;
	size_t size;

	v8_get_code_range(lister.job->isolate, &start, &size);
	last_seen = start;
	for (uint64_t at = start; at < MIN(start + size, last_seen + SCAN_GAP); at += SCAN_CHUNK) {
		if (!v8_read(heap, at, words, sizeof(words)))
			continue;
		for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
			const uint64_t code = at + i * V8_WORD + layout->code_header;

			if (code % layout->code_alignment || !v8_is_code_header(heap, words[i]))
				continue;
			last_seen = at;
			list_if_left_out(heap, code);
		}
	}
}

static void send_described(void)
{
	CLEANUP(text_deinit) struct text payload = { 0 };
	struct record record = { .kind = RECORD_DESCRIBED };

	text_add(&payload, (struct span){ (const char *)lister.describer.described,
					  sizeof(struct v8_described) });
	send(&record, &payload);
}

bool lister_run(const struct child_job *job)
{
	lister.job = job;
	lister.describer = reader_describer(job->isolate, job->parent_thread);
	reader_enter_child();
	v8_set_code_handler(job->isolate, V8_LIST_EXISTING, on_event);
	if (lister.describer.heap)
		list_left_out(lister.describer.heap);
	send_described();
	return !lister.failed;
}
