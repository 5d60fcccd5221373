/*
 * Folded stacks to a page. Whatever the names, the profile must add no "<" to it.
 * Seeds: folded/shop.folded folded/paired.folded folded/off-cpu.folded
 */
#include "perf-scripts/flame/folded.h"
#include "perf-scripts/flame/page.h"
#include "tests/fuzz/fuzz.h"

static size_t count_tags(const struct flame *flame)
{
	AUTO_FREE char *page = NULL;
	size_t size = 0, tags = 0;
	FILE *out = open_memstream(&page, &size);
	struct error err;

	if (!out || !page_write(out, &(struct page){ .flame = flame, .title = "" }, &err) ||
	    fclose(out) != 0 || strlen(page) != size)
		abort();
	for (const char *at = page; (at = strchr(at, '<')); at++)
		tags++;
	return tags;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct flame empty;
	CLEANUP(flame_deinit) struct flame flame = { 0 };
	CLEANUP(narrower_deinit) struct narrower narrower = { 0 };
	struct input in;
	struct folded_reader reader = { .in = &in, .narrower = &narrower };
	struct error err;

	input_from_memory(&in, data, size, "input");
	if (!narrower_init(&narrower, &flame, &err) ||
	    !folded_looks_paired(&in, &reader.paired, &err) || !folded_read(&reader, &err))
		return 0;
	flame.compares = reader.paired;
	if (count_tags(&flame) != count_tags(&empty))
		abort();
	return 0;
}
