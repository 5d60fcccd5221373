#include "lib/sourcemap/script.h"

#define MARK_DISTANCE 256

#define LINE_SEPARATOR "\xe2\x80\xa8"
#define PARAGRAPH_SEPARATOR "\xe2\x80\xa9"

static size_t line_end_size(struct span rest)
{
	switch (*rest.data) {
	case '\n':
		return 1;
	case '\r':
		return span_starts(rest, "\r\n") ? 2 : 1;
	case '\xe2':
		return span_starts(rest, LINE_SEPARATOR) || span_starts(rest, PARAGRAPH_SEPARATOR)
			       ? strlen(LINE_SEPARATOR)
			       : 0;
	default:
		return 0;
	}
}

/* Moves over one character. One of four bytes is a surrogate pair in UTF-16. */
static void step(struct span text, struct script_mark *at)
{
	unsigned char first = (unsigned char)text.data[at->offset];
	size_t line_end =
		line_end_size(span_between(text.data + at->offset, text.data + text.size));

	if (line_end) {
		at->offset += (uint32_t)line_end;
		at->position = (struct position){ at->position.line + 1, 0 };
		return;
	}
	at->position.column += first >= 0xf0 ? 2 : 1;
	at->offset++;
	while (first >= 0xc0 && at->offset < text.size && (text.data[at->offset] & 0xc0) == 0x80)
		at->offset++;
}

bool script_init(struct script *script, struct span text)
{
	struct script_mark at = { 0 };

	*script = (struct script){ .text = text };
	do {
		size_t next = MIN(text.size, (size_t)at.offset + MARK_DISTANCE);

		if (!vec_push(&script->marks, at))
			return false;
		while (at.offset < next)
			step(text, &at);
	} while (at.offset < text.size);
	return true;
}

void script_deinit(struct script *script)
{
	vec_deinit(&script->marks);
}

/* The last mark that is beyond neither the limit's offset nor its position. */
static struct script_mark mark_before(const struct script *script, struct script_mark limit)
{
	size_t low = 0, high = script->marks.count;

	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;
		const struct script_mark *mark = &script->marks.items[middle];

		if (mark->offset <= limit.offset &&
		    position_compare(mark->position, limit.position) <= 0)
			low = middle;
		else
			high = middle;
	}
	return script->marks.items[low];
}

static struct script_mark walk_to(const struct script *script, struct script_mark limit)
{
	struct script_mark at = mark_before(script, limit);

	while (at.offset < MIN(limit.offset, script->text.size) &&
	       position_compare(at.position, limit.position) < 0)
		step(script->text, &at);
	return at;
}

bool script_offset(const struct script *script, struct position position, size_t *offset)
{
	struct script_mark at = walk_to(script, (struct script_mark){ UINT32_MAX, position });

	*offset = at.offset;
	return position_compare(at.position, position) == 0;
}

struct position script_position(const struct script *script, size_t offset)
{
	struct script_mark limit = { (uint32_t)offset, { UINT32_MAX, UINT32_MAX } };

	return walk_to(script, limit).position;
}

bool script_take_line(struct span *text, uint32_t *length)
{
	uint32_t units = 0;

	for (; text->size; span_advance(text, 1)) {
		unsigned char byte = (unsigned char)*text->data;
		size_t line_end = line_end_size(*text);

		if (line_end) {
			*length = units + (line_end == strlen("\r\n") ? 2 : 1);
			span_advance(text, line_end);
			return true;
		}
		units += ((byte & 0xc0) != 0x80) + (byte >= 0xf0);
	}
	return false;
}
