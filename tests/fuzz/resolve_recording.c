/*
 * All of resolving, with a map that names every address, so that all paths are taken.
 * Seeds: recordings/[a-z]*.data paired/orders.perf.data
 */
#include "lib/base/file.h"
#include "perf-scripts/resolve/summary.h"
#include "tests/fuzz/fuzz.h"

#include <sys/mman.h>

static const char map[] =
	"0 10000000000 Lua:~total cart.lua:4\n"
	"10000000000 200000000000 JS:~total /srv/cart.js:10:15\n"
	"210000000000 100000000000 Builtin:InterpreterEntryTrampoline\n"
	"310000000000 100000000000 BytecodeHandler:Ldar\n"
	"410000000000 400000000000 Builtin:BaselineOutOfLinePrologue\n";

static int memory_file(const void *data, size_t size, char path[32])
{
	int fd = memfd_create("input", 0);

	file_write_all(fd, data, size);
	snprintf(path, 32, "/proc/self/fd/%d", fd);
	return fd;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	/* No file can be made below this, so the run ends where it would write symbol files. */
	static const char recording[] = "/dev/null/perf.data";
	char input[32], map_path[32], output[32];
	AUTO_CLOSE int input_fd = memory_file(data, size, input);
	AUTO_CLOSE int map_fd = memory_file(map, strlen(map), map_path);
	AUTO_CLOSE int output_fd = memory_file("", 0, output);
	const struct options options = { input,
					 .maps = { &(struct given_source){ 0, map_path }, 1, 1 },
					 .view = (enum view)(size % 3), .no_cache = true };
	const struct destination destination = { .path = output, .output.name = output };
	const struct rewrite_to to = { output_fd, output, recording, -1 };
	CLEANUP(resolve_input_close) struct resolve_input resolved = { 0 };
	struct rewrite_totals totals;
	struct error err;

	if (input_fd < 0 || map_fd < 0)
		abort();

	if (!resolve_input_open(&resolved, &options, recording, false, &err) ||
	    !resolve_input_survey(&resolved, &err))
		return 0;
	rewrite_recording(&resolved, &to, &totals, &err);
	summary_print(&resolved, &totals, &destination);
	return 0;
}
