/* Seeds: fold/waits.data */
#include "lib/base/file.h"
#include "lib/profile/reading.h"
#include "perf-scripts/fold/sink.h"
#include "tests/fuzz/fuzz.h"

#include <sys/mman.h>

static void fold(int fd, enum weight weight, enum view view)
{
	const struct query query = { .weight = weight, "weight", .with_preempted = true };
	CLEANUP(fold_sink_deinit)
	struct fold_sink sink = { .folded.roots = ROOTS_BOTH, .view = view };
	CLEANUP(reading_deinit) struct reading reading = { &query, .sink = fold_sink(&sink) };
	struct perf_reader *reader;
	struct error err;

	sink.folded.events = &reading.events;
	lseek(fd, 0, SEEK_SET);
	reader = perf_reader_open_fd(fd, "input", &err);
	if (!reader)
		return;
	if (reading_take(&reading, reader, &err) != PERF_READ_FAILED &&
	    offcpu_finish(&reading.offcpu))
		folded_write(&sink.folded, &query, stdout, &err);
	perf_reader_close(reader);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_CLOSE int fd = memfd_create("recording", 0);

	if (!file_write_all(fd, data, size))
		abort();
	fold(fd, WEIGHT_PERIOD, VIEW_SCRIPT);
	fold(fd, WEIGHT_OFF_CPU, VIEW_ALL);
	return 0;
}
