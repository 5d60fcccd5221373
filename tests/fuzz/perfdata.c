/* Seeds: recordings/[a-z]*.data paired/orders.perf.data */
#include "lib/base/file.h"
#include "lib/perfdata/features.h"
#include "lib/perfdata/order.h"
#include "lib/perfdata/processes.h"
#include "lib/perfdata/sample.h"
#include "lib/perfdata/writer.h"
#include "tests/fuzz/fuzz.h"

#include <sys/mman.h>

static struct error err;

static void copy(struct perf_reader *reader, enum perf_form form)
{
	CLEANUP(perf_processes_deinit) struct perf_processes processes = { 0 };
	CLEANUP(perf_meta_deinit) struct perf_meta copied = { 0 };
	const struct perf_meta *meta = perf_reader_meta(reader);
	struct perf_order *order = perf_order_new(reader);
	AUTO_CLOSE int out = memfd_create("out", 0);
	struct perf_writer *writer = NULL;
	struct perf_record record;
	struct perf_sample sample;

	if (perf_meta_copy(&copied, meta, &err))
		writer = perf_writer_new(out, "out", form, &copied, &err);
	while (writer && perf_order_next(order, &record, &err) == PERF_READ_RECORD) {
		if (record.type == PERF_RECORD_SAMPLE)
			perf_sample_parse(meta, &record, &sample);
		perf_processes_take(&processes, meta, &record, &err);
		perf_processes_settle(&processes, meta, &err);
		perf_writer_put(writer, record.data, record.size, &err);
	}
	if (writer)
		perf_writer_finish(writer, &err);
	perf_writer_free(writer);
	perf_order_free(order);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_CLOSE int fd = memfd_create("recording", 0);
	struct perf_reader *reader;

	file_write_all(fd, data, size);
	reader = perf_reader_open_fd(fd, "recording", &err);
	if (reader)
		copy(reader, size % 2 ? PERF_FORM_FILE : PERF_FORM_PIPE);
	perf_reader_close(reader);
	return 0;
}
