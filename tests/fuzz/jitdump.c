/* Seeds: jitdump/node*.dump */
#include "lib/map/jitdump.h"
#include "lib/base/file.h"
#include "lib/symbolize/runtimes/v8/spelling.h"
#include "tests/fuzz/fuzz.h"

#include <sys/mman.h>

static void look_up_lines(struct jitdump *dump, const struct timeline *timeline)
{
	struct jitdump_line line;

	for (uint32_t id = 0; id < timeline_count(timeline); id++) {
		const struct code *code = timeline_code(timeline, id);

		if (jitdump_find_line(dump, code, v8_script_of(code->name), code->size / 2,
				      &line) &&
		    line.offset > code->size / 2)
			abort();
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(jitdump_close) struct jitdump dump = { 0 };
	struct timeline *timeline = timeline_new();
	int fd = memfd_create("jitdump", 0);
	struct error err;

	if (!timeline || !file_write_all(fd, data, size) || lseek(fd, 0, SEEK_SET) != 0)
		abort();
	if (jitdump_open(&dump, fd, "input", &err)) {
		jitdump_read(&dump, 0, timeline, &err);
		if (timeline_seal(timeline, &err))
			look_up_lines(&dump, timeline);
	}
	timeline_free(timeline);
	return 0;
}
