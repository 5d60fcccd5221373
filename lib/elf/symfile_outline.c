/*
 * Finds where a function's source ends, by its indentation, which serves for JS and Lua alike. A
 * mistake only makes `perf annotate` show more or less of the source.
 */
#include "lib/base/file.h"
#include "lib/base/input.h"
#include "lib/elf/symfile_layout.h"
#include "lib/proc/rootfile.h"

#include <fcntl.h>

#define SOURCE_SIZE_MAX (16 * MIB)
#define OUTLINED_FUNCTIONS 4096 /* the hot ones come early */

enum line_kind {
	LINE_BLANK,
	LINE_PLAIN,
	LINE_CLOSES,	/* `});` or `end` */
	LINE_CONTINUES, /* `) {` after parameters, or a `{` of its own */
};

struct source_line {
	uint8_t indent;
	uint8_t kind;
};

static enum line_kind kind_of(struct span code)
{
	if (!code.size)
		return LINE_BLANK;
	if (span_is(code, "{") || (strchr("})", *code.data) && span_ends(code, "{")))
		return LINE_CONTINUES;
	return strchr("})", *code.data) || span_starts(code, "end") ? LINE_CLOSES : LINE_PLAIN;
}

/* Gives the file's first line in `source_lines` in the high half, and how many it has in the low.
 */
static uint64_t read_source(struct symfile *symfile, int root, const char *path)
{
	CLEANUP(rootfile_deinit) struct rootfile file = { 0 };
	CLEANUP(input_close) struct input in = { 0 };
	uint64_t first = symfile->source_lines.count;
	struct error ignored;
	struct span line;
	int fd;

	if (*path != '/' || first > UINT32_MAX || !rootfile_find(&file, root, path, &ignored) ||
	    !file.info.st_size || (uint64_t)file.info.st_size > SOURCE_SIZE_MAX)
		return 0;
	fd = file_reopen(file.fd, O_RDONLY);
	if (fd < 0 || !input_adopt(&in, fd, path, &ignored))
		return 0;
	while (cursor_offset(&in.window) < SOURCE_SIZE_MAX && input_line(&in, &line, &ignored) &&
	       line.data) {
		const struct span code = span_trim(line);
		const size_t indent = MIN((size_t)(code.data - line.data), UINT8_MAX);

		if (!vec_push(&symfile->source_lines,
			      (struct source_line){ (uint8_t)indent, (uint8_t)kind_of(code) }))
			break;
	}
	return first << 32 | (symfile->source_lines.count - first);
}

/* How many lines follow the first of these in the block that it opens. */
static uint32_t body_length(const struct source_line *lines, uint32_t count)
{
	uint32_t last = 0;

	for (uint32_t i = 1; i < count; i++) {
		if (lines[i].kind == LINE_BLANK)
			continue;
		if (lines[i].indent <= lines[0].indent && lines[i].kind != LINE_CONTINUES)
			return last && lines[i].kind == LINE_CLOSES ? i : last;
		last = i;
	}
	return last;
}

void symfile_outline(struct symfile *symfile, uint32_t function, int root)
{
	struct symfile_function *slot = &symfile->functions.items[function];
	uint32_t file = slot->definition.file, start = slot->definition.line - 1, length;
	const uint64_t *source;

	if (file == SYMFILE_NO_FILE || function >= OUTLINED_FUNCTIONS)
		return;
	if (!u64map_find(&symfile->sources, file) &&
	    !u64map_set(&symfile->sources, file,
			read_source(symfile, root, strset_get(&symfile->files, file).data)))
		return;
	source = u64map_find(&symfile->sources, file);
	if (start >= (uint32_t)*source)
		return;
	length = body_length(symfile->source_lines.items + (*source >> 32) + start,
			     MIN((uint32_t)*source - start, symfile_own_lines_max(slot)));
	slot->own_lines = MAX(slot->own_lines, 1 + length);
}
