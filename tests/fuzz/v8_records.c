/* Seeds: v8/inlined.journal */
#include "lib/v8/records.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(v8_records_deinit) struct v8_records records = { 0 };
	struct timeline *timeline = timeline_new();
	struct span rest = { (const char *)data, size };
	struct v8_frames frames;
	struct error err;

	while (timeline && rest.size) {
		struct journal_record record = { .fields = span_cut(&rest, '\n') };
		struct code code = { .name = span_of("JS:f") };

		span_cut(&record.fields, '\t');
		record.kind = span_cut(&record.fields, '\t');
		if (!span_is(record.kind, "code"))
			v8_records_take(&records, timeline, &record);
		else if (span_to_hex(span_cut(&record.fields, '\t'), &code.start))
			timeline_add(timeline, 0, &code, &err);
	}
	for (uint32_t id = 0; timeline && id < timeline_count(timeline); id++)
		for (uint64_t offset = 0; offset < 1024; offset = offset * 2 + 1)
			if (v8_records_find(&records, id, offset, &frames) == V8_FOUND)
				v8_lines_find(frames.items[0].script->lines,
					      frames.items[0].source);
	timeline_free(timeline);
	return 0;
}
