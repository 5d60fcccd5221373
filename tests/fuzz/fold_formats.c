/* Seeds: fold/write.data */
#include "lib/profile/field.h"
#include "tests/fuzz/fuzz.h"

#include <sanitizer/lsan_interface.h>
#include <traceevent/event-parse.h>

/* Libtraceevent loses a few bytes whenever it gives up on a format. */
const char *__lsan_default_suppressions(void)
{
	return "leak:libtraceevent";
}

const char *__lsan_default_options(void)
{
	return "print_suppressions=0";
}

/* The input is a recording, of which only the tracing data is parsed. The rest serves as a sample.
 */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *start = size ? memmem(data, size, "\x17\x08", 2) : NULL;
	struct perf_event event = { .attr = { .type = PERF_TYPE_TRACEPOINT,
					      .sample_type = PERF_SAMPLE_RAW } };
	struct perf_sample sample = { .raw = data, .raw_size = size };
	CLEANUP(formats_deinit) struct formats formats = { 0 };
	CLEANUP(text_deinit) struct text list = { 0 };
	struct field field;
	struct error err;
	uint64_t value;
	bool negative;

	if (!start || !formats_read(&formats, span_between(start, (const char *)data + size), &err))
		return 0;
	for (int i = 0; i < tep_get_events_count(formats.tep); i++) {
		event.attr.config = (uint64_t)tep_get_event(formats.tep, i)->id;
		field_list(&formats, &event, &list);
		if (field_find(&formats, &event, "count", &field))
			field_read(&field, &sample, &value, &negative);
	}
	return 0;
}
