/* Seeds: maps/[a-z]*.map */
#include "perf-scripts/merge/merger.h"
#include "tests/fuzz/fuzz.h"

static uint64_t count_lines(const struct text *text)
{
	uint64_t lines = 0;

	for (struct span rest = text_span(text); rest.size; lines++)
		span_cut(&rest, '\n');
	return lines;
}

/* Returns how many entries the merged map has. */
static uint64_t merge(struct span map, struct text *out)
{
	CLEANUP(merger_deinit) struct merger merger = { 0 };
	struct error err;
	struct input in;

	input_from_memory(&in, map.data, map.size, "map");
	merger_init(&merger, false);
	if (!merger_read(&merger, &in, false, &err) || !merger_seal(&merger, &err))
		return 0;
	merger_add_lines(&merger, out);
	return count_lines(out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(text_deinit) struct text once = { 0 }, twice = { 0 };
	uint64_t entries = merge((struct span){ (const char *)data, size }, &once);

	/* What we write has no bad line and no overlap, so merging it again drops nothing. */
	if (merge(text_span(&once), &twice) != entries)
		abort();
	return 0;
}
