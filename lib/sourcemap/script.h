/* Converts between offsets in a script's UTF-8 and positions as V8 and source maps count them. */
#ifndef PERFMAP_SOURCEMAP_SCRIPT_H
#define PERFMAP_SOURCEMAP_SCRIPT_H

#include "lib/base/span.h"
#include "lib/base/vec.h"

/* Both from 0. Columns count UTF-16 units. */
struct position {
	uint32_t line;
	uint32_t column;
};

static inline int position_compare(struct position a, struct position b)
{
	return a.line != b.line ? COMPARE(a.line, b.line) : COMPARE(a.column, b.column);
}

struct script_mark {
	uint32_t offset;
	struct position position;
};

struct script {
	struct span text;	       /* the caller's; under 4 GiB */
	VEC(struct script_mark) marks; /* places from which to count, a short walk apart */
};

/* False when memory runs out. */
bool script_init(struct script *script, struct span text);
void script_deinit(struct script *script);

/* False if the script has no such position. */
bool script_offset(const struct script *script, struct position position, size_t *offset);
struct position script_position(const struct script *script, size_t offset);

/* Takes a line that has an end, and gives its length with that end, in UTF-16 units. */
bool script_take_line(struct span *text, uint32_t *length);

#endif
