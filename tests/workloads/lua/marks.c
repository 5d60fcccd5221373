/* usage: lua-marks RECORDING. Prints each sample's time and marker; 0 if its dump has none. */
#include "lib/cli/message.h"
#include "lib/perfdata/sample.h"
#include "tests/workloads/lua/marker.h"

#include <inttypes.h>

static int64_t marker_of(const struct perf_sample *sample)
{
	struct marker marker;

	for (size_t at = 0; at + sizeof(marker) <= sample->stack_size; at += sizeof(uint64_t)) {
		memcpy(&marker, sample->stack + at, sizeof(marker));
		if (marker.magic == MARKER_MAGIC && marker.function > 0 &&
		    marker.function < MARKER_LIMIT)
			return marker.function;
	}
	return 0;
}

int main(int argc, char **argv)
{
	struct error err;
	struct perf_reader *reader = perf_reader_open(argc > 1 ? argv[1] : "-", &err);
	struct perf_record record;
	struct perf_sample sample;
	enum perf_read result;

	if (!reader)
		return cli_fail(&err);
	while ((result = perf_reader_next(reader, &record, &err)) == PERF_READ_RECORD) {
		if (record.type == PERF_RECORD_SAMPLE &&
		    perf_sample_parse(perf_reader_meta(reader), &record, &sample))
			printf("%" PRIu64 " %" PRId64 "\n", sample.time, marker_of(&sample));
	}
	perf_reader_close(reader);
	return result == PERF_READ_END ? STATUS_DONE : cli_fail(&err);
}
