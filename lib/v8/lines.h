/* V8 gives positions as offsets in a script's source. These turn them into lines and columns. */
#ifndef PERFMAP_V8_LINES_H
#define PERFMAP_V8_LINES_H

#include "lib/sourcemap/script.h"
#include "lib/v8/objects.h"

#define V8_LINES_MAX 1000000

struct v8_lines {
	uint32_t count;
	uint32_t ends[]; /* the offset of each line's last unit; for the last line, the length */
};

/* NULL on failure; release it with free(). It may read all the source, so keep it by the script. */
struct v8_lines *v8_lines_read(struct v8_heap *heap, const struct v8_script *script);

/* Within the script's own text, whatever its line and column offsets are. */
struct position v8_lines_find(const struct v8_lines *lines, uint32_t offset);

/* As V8 reports it: from 1, and with those offsets added. */
struct position v8_reported_position(struct position position, int32_t line_offset,
				     int32_t column_offset);

/* Before Node 20, the names that V8 logs have no column. */
static inline bool v8_logs_columns(const struct v8_layout *layout)
{
	return layout->major >= V8_OF_NODE_20;
}

#endif
