/* Seeds: maps/small.journal */
#include "lib/map/journal.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct timeline *timeline = timeline_new();
	struct journal_owner owner;
	struct line_tally tally;
	struct error err;
	struct input in;

	input_from_memory(&in, data, size, "journal");
	if (timeline && journal_read_header(&in, &owner, &err) &&
	    journal_read(&in, &owner, timeline, (struct journal_visitor){ 0 }, &tally, &err) &&
	    timeline_seal(timeline, &err)) {
		for (uint32_t id = 0; id < MIN(timeline_count(timeline), 8); id++)
			for (uint64_t time = 0; time != TIME_NEVER;)
				time = timeline_find(timeline, timeline_code(timeline, id)->start,
						     time)
					       .until;
	}
	timeline_free(timeline);
	return 0;
}
