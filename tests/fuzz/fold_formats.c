/* Seeds: fold/write.data */
#include "perf-scripts/fold/field.h"
#include "tests/fuzz/fuzz.h"

#define EVENT_IDS 2048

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
	for (; event.attr.config < EVENT_IDS; event.attr.config++) {
		field_list(&formats, &event, &list);
		if (field_find(&formats, &event, "count", &field))
			field_read(&field, &sample, &value, &negative);
	}
	return 0;
}
