#include "perf-scripts/merge/merger.h"
#include "tests/unit/unit.h"

#define ENTRIES 300

struct entry {
	uint64_t start, size;
};

/* The rule itself: an entry survives unless a later one touches it. */
static void merge_naively(const struct entry *entries, uint64_t space, struct text *out)
{
	for (uint64_t address = 0; address < space; address++) {
		for (size_t i = 0; i < ENTRIES; i++) {
			bool survives = entries[i].start == address;

			for (size_t later = i + 1; survives && later < ENTRIES; later++)
				survives =
					entries[later].start >= address + MAX(entries[i].size, 1) ||
					entries[later].start + MAX(entries[later].size, 1) <=
						address;
			if (survives)
				text_printf(out, "%" PRIx64 " %" PRIx64 " JS:f%zu /a.js:1\n",
					    address, entries[i].size, i);
		}
	}
}

static void merge_agrees_with_a_naive_model(void)
{
	for (uint64_t round = 1; round <= 60; round++) {
		CLEANUP(text_deinit) struct text map = { 0 }, got = { 0 }, want = { 0 };
		CLEANUP(merger_deinit) struct merger merger = { 0 };
		uint64_t seed = round * 0x9e3779b97f4a7c15, space = round * 100;
		struct entry entries[ENTRIES];
		struct error err;
		struct input in;

		for (size_t i = 0; i < ENTRIES; i++) {
			entries[i].start = unit_random(&seed, space);
			entries[i].size = unit_random(&seed, i % 50 ? 20 : 500);
			text_printf(&map, "%" PRIx64 " %" PRIx64 " JS:*f%zu /a.js:1\n",
				    entries[i].start, entries[i].size, i);
		}
		input_from_memory(&in, map.data, map.size, "map");
		merger_init(&merger, false);
		REQUIRE(merger_read(&merger, &in, false, &err) && merger_seal(&merger, &err));
		merger_add_lines(&merger, &got);
		merge_naively(entries, space, &want);
		CHECK_TEXT(text_span(&got), text_string(&want));
	}
}

int main(void)
{
	RUN(merge_agrees_with_a_naive_model);
	return unit_finish();
}
