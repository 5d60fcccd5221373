/*
 * All of resolving, with a map that names every address, so that all paths are taken.
 * Seeds: recordings/[a-z]*.data paired/orders.perf.data
 */
#include "lib/base/file.h"
#include "perf-scripts/resolve/rewrite.h"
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
	static const char folder[] = "/dev/null/perf.data.perfmap";
	char input[32], map_path[32], output[32];
	AUTO_CLOSE int input_fd = memory_file(data, size, input);
	AUTO_CLOSE int map_fd = memory_file(map, strlen(map), map_path);
	AUTO_CLOSE int output_fd = memory_file("", 0, output);
	const struct options options = { input,
					 .maps = { &(struct map_option){ 0, map_path }, 1, 1 } };
	const struct destination destination = { .path = output, .output.name = output };
	CLEANUP(resolver_deinit) struct resolver resolver = { 0 };
	struct error err;

	if (input_fd < 0 || map_fd < 0)
		abort();

	if (!resolver_init(&resolver, &options, folder, &err) || !resolver_survey(&resolver, &err))
		return 0;
	/* The machine's own libraries give real unwind tables, but are slow to load every time. */
	if (size % 16)
		close_pointee(&resolver.root);
	free(resolver.cache);
	resolver.cache = NULL;
	rewrite_recording(&resolver, output_fd, output, folder, &err);
	summary_print(&resolver, &destination);
	return 0;
}
