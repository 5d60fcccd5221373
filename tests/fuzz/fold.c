/* Seeds: fold/waits.data */
#include "lib/base/file.h"
#include "perf-scripts/fold/recording.h"
#include "perf-scripts/fold/report.h"
#include "tests/fuzz/fuzz.h"

#include <sys/mman.h>

static void fold(int fd, enum weight weight)
{
	const struct fold_settings settings = { weight, "weight", .roots = ROOTS_BOTH };
	const struct filter filter = FILTER_INIT;
	CLEANUP(recording_deinit) struct recording recording;
	struct perf_reader *reader;
	struct error err;

	recording_init(&recording, &settings, &filter, true);
	lseek(fd, 0, SEEK_SET);
	reader = perf_reader_open_fd(fd, "input", &err);
	if (reader && recording_fold(&recording, reader, &err) != PERF_READ_FAILED &&
	    report_write(&recording.profile, stdout, &err))
		recording_warn(&recording);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_CLOSE int fd = memfd_create("recording", 0);

	if (!file_write_all(fd, data, size))
		abort();
	fold(fd, WEIGHT_PERIOD);
	fold(fd, WEIGHT_OFF_CPU);
	return 0;
}
