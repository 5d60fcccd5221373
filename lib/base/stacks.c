#include "lib/base/stacks.h"

#include "lib/base/utf8.h"

#include <inttypes.h>

#define WRITE_SIZE (64 * KIB)

struct line {
	const uint32_t *frames;
	size_t count;
	uint64_t weight;
};

/* Reads a line's text without making it. */
struct line_reader {
	const struct line *line;
	size_t frame;
	struct span piece;
	char ending[sizeof(" 18446744073709551615")];
};

void stacks_deinit(struct stacks *stacks)
{
	strset_deinit(&stacks->names);
	strset_deinit(&stacks->frames);
	vec_deinit(&stacks->weights);
}

bool stacks_name(struct stacks *stacks, struct span name, uint32_t *frame)
{
	CLEANUP(text_deinit) struct text safe = { 0 };

	/* A backslash stays as it is, so a name that is found needs no change. */
	if (strset_find(&stacks->names, name, frame))
		return true;
	utf8_add_frame(&safe, name);
	return !safe.failed && strset_intern(&stacks->names, text_span(&safe), frame);
}

bool stacks_intern(struct stacks *stacks, const uint32_t *frames, size_t count, uint32_t *stack)
{
	struct span key = { (const char *)frames, count * sizeof(*frames) };

	if (!vec_reserve(&stacks->weights, stacks->weights.count + 1) ||
	    !strset_intern(&stacks->frames, key, stack))
		return false;
	if (*stack == stacks->weights.count)
		stacks->weights.items[stacks->weights.count++] = 0;
	return true;
}

void stacks_add(struct stacks *stacks, uint32_t stack, uint64_t weight)
{
	uint64_t *total = &stacks->weights.items[stack];

	if (__builtin_add_overflow(*total, weight, total)) {
		*total = UINT64_MAX;
		stacks->saturated = true;
	}
}

static struct line line_of(const struct stacks *stacks, uint32_t stack)
{
	struct span key = strset_get(&stacks->frames, stack);

	return (struct line){ (const uint32_t *)key.data, key.size / sizeof(uint32_t),
			      stacks->weights.items[stack] };
}

bool stacks_extend(struct stacks *stacks, uint32_t *stack, uint32_t frame)
{
	struct line line = line_of(stacks, *stack);
	AUTO_FREE uint32_t *frames = calloc(line.count + 1, sizeof(*frames));

	if (!frames)
		return false;
	memcpy(frames, line.frames, line.count * sizeof(*frames));
	frames[line.count] = frame;
	return stacks_intern(stacks, frames, line.count + 1, stack);
}

bool stacks_replace_frames(struct stacks *stacks, const struct u64map *replacements)
{
	AUTO_FREE VEC(uint32_t) frames = { 0 };

	for (uint32_t stack = 0, end = strset_count(&stacks->frames); stack < end; stack++) {
		struct line line = line_of(stacks, stack);
		uint32_t replaced;

		frames.count = 0;
		for (size_t i = 0; i < line.count; i++) {
			const uint64_t *other = u64map_find(replacements, line.frames[i]);

			if (!vec_push(&frames, other ? (uint32_t)*other : line.frames[i]))
				return false;
		}
		if (!stacks_intern(stacks, frames.items, frames.count, &replaced))
			return false;
		stacks->weights.items[stack] = 0;
		stacks_add(stacks, replaced, line.weight);
	}
	return true;
}

/* The next byte, or -1. Two lines differ at the latest in the separator after a frame. */
static int next_byte(struct line_reader *reader)
{
	if (!reader->piece.size && reader->frame++ < reader->line->count) {
		if (reader->frame < reader->line->count)
			return ';';
		snprintf(reader->ending, sizeof(reader->ending), " %" PRIu64, reader->line->weight);
		reader->piece = span_of(reader->ending);
	}
	if (!reader->piece.size)
		return -1;
	span_advance(&reader->piece, 1);
	return (unsigned char)reader->piece.data[-1];
}

static int compare_lines(const void *left, const void *right, void *names)
{
	struct line_reader a = { .line = left }, b = { .line = right };
	size_t last = MIN(a.line->count, b.line->count) - 1, frame = 0;
	int byte, order;

	while (frame < last && a.line->frames[frame] == b.line->frames[frame])
		frame++;
	a.frame = b.frame = frame;
	a.piece = strset_get(names, a.line->frames[frame]);
	b.piece = strset_get(names, b.line->frames[frame]);
	do {
		byte = next_byte(&a);
		order = byte - next_byte(&b);
	} while (!order && byte >= 0 && byte != ';');
	return order;
}

static void add_line(struct text *text, const struct strset *names, const struct line *line,
		     size_t skip)
{
	for (size_t i = skip; i < line->count; i++) {
		text_add(text, strset_get(names, line->frames[i]));
		text_add(text, (struct span){ i + 1 < line->count ? ";" : " ", 1 });
	}
	text_printf(text, "%" PRIu64 "\n", line->weight);
}

bool stacks_write(const struct stacks *stacks, size_t skip, FILE *out)
{
	CLEANUP(text_deinit) struct text text = { 0 };
	AUTO_FREE VEC(struct line) lines = { 0 };

	for (uint32_t stack = 0; stack < stacks->weights.count; stack++)
		if (stacks->weights.items[stack] && !vec_push(&lines, line_of(stacks, stack)))
			return false;
	if (lines.count)
		qsort_r(lines.items, lines.count, sizeof(*lines.items), compare_lines,
			(void *)&stacks->names);
	for (size_t i = 0; i < lines.count && !ferror(out); i++) {
		add_line(&text, &stacks->names, &lines.items[i], skip);
		if (text.failed)
			return false;
		if (text.size >= WRITE_SIZE || i + 1 == lines.count) {
			fwrite(text.data, 1, text.size, out);
			text_truncate(&text, 0);
		}
	}
	return true;
}
