/* perf's map files: "START SIZE NAME" on each line. */
#ifndef PERFMAP_MAP_MAP_H
#define PERFMAP_MAP_MAP_H

#include "lib/base/input.h"
#include "lib/base/text.h"
#include "lib/map/timeline.h"

/* What a file held. Lines that are no entries are skipped, and noted here. */
struct line_tally {
	uint64_t good;
	uint64_t bad;
	uint64_t bad_lines[10]; /* the numbers of the first few */
	const char *first_cause;
};

void line_tally_bad(struct line_tally *tally, const struct input *in, const char *cause);

/* False if any line was bad; the error then names the input, the lines and the first cause. */
bool line_tally_is_clean(const struct line_tally *tally, const char *name, struct error *err);

/* The entry's name lasts only until this returns. */
typedef bool map_taker(void *context, const struct code *code, struct error *err);

/*
 * Hands over a map's entries, read as producers and editors write them. A file without any entry
 * fails, with the code ENODATA if it has no bad line either.
 */
bool map_scan(struct input *in, map_taker *take, void *context, struct line_tally *tally,
	      struct error *err);

/* The same, into a timeline at time 0. */
bool map_read(struct input *in, struct timeline *timeline, struct line_tally *tally,
	      struct error *err);

/* Adds one line that perf's reader takes whole, whatever the name holds. */
void map_add_line(struct text *out, uint64_t start, uint64_t size, struct span name);

#endif
