#include "lib/v8/lines.h"

#include "lib/v8/string.h"

#define LINE_SEPARATOR 0x2028
#define PARAGRAPH_SEPARATOR 0x2029

/* Laid out as struct v8_lines: the first item is the count. */
struct counter {
	VEC(uint32_t) words;
	uint32_t offset;
	uint32_t after_return; /* the offset that follows the latest carriage return */
	bool failed;
};

static void add_end(struct counter *counter, uint32_t offset)
{
	counter->failed |=
		counter->words.count > V8_LINES_MAX || !vec_push(&counter->words, offset);
}

static void count_lines(void *context, const uint16_t *units, size_t count)
{
	struct counter *counter = context;

	for (uint32_t i = 0; i < count; i++) {
		uint32_t unit = units[i], offset = counter->offset + i;

		if (likely(unit > '\r' && unit < LINE_SEPARATOR) || counter->failed)
			continue;
		if (unit == '\n' && offset && offset == counter->after_return)
			counter->words.items[counter->words.count - 1] = offset;
		else if (unit == '\n' || unit == '\r' || unit == LINE_SEPARATOR ||
			 unit == PARAGRAPH_SEPARATOR)
			add_end(counter, offset);
		if (unit == '\r')
			counter->after_return = offset + 1;
	}
	counter->offset += (uint32_t)count;
}

/* V8 makes this array before it reports a function, and it is far shorter than the source. */
static bool copy_line_ends(struct v8_heap *heap, const struct v8_script *script,
			   struct counter *counter)
{
	uint64_t chunk[512], data = script->line_ends - V8_TAG + V8_ARRAY_DATA, least = 0;
	uint32_t count;

	if (!v8_length(heap, script->line_ends, V8_ARRAY, &count))
		return false;
	counter->failed = count > V8_LINES_MAX;
	for (size_t i = 0; i < count && !counter->failed; i++) {
		uint64_t *word = &chunk[i % ARRAY_SIZE(chunk)];

		if (word == chunk && !v8_read(heap, data + i * V8_WORD, chunk,
					      MIN(count - i, ARRAY_SIZE(chunk)) * V8_WORD))
			return false;
		if (!v8_is_smi(*word) || *word >> 32 < least)
			return false;
		add_end(counter, (uint32_t)(*word >> 32));
		least = (*word >> 32) + 1;
	}
	return least == (uint64_t)script->length + 1;
}

struct v8_lines *v8_lines_read(struct v8_heap *heap, const struct v8_script *script)
{
	struct counter counter = { 0 };

	if (!vec_push(&counter.words, 0))
		return NULL;
	if (!copy_line_ends(heap, script, &counter) && !counter.failed) {
		counter.words.count = 1;
		if (!v8_string_each(heap, script->source, UINT32_MAX, count_lines, &counter))
			counter.failed = true;
		add_end(&counter, script->length);
	}
	counter.words.items[0] = (uint32_t)counter.words.count - 1;
	if (counter.failed)
		vec_deinit(&counter.words);
	return (struct v8_lines *)counter.words.items;
}

struct position v8_lines_find(const struct v8_lines *lines, uint32_t offset)
{
	uint32_t low = 0, high = lines->count - 1;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if (lines->ends[middle] < offset)
			low = middle + 1;
		else
			high = middle;
	}
	return (struct position){ low, low ? offset - lines->ends[low - 1] - 1 : offset };
}

struct position v8_reported_position(struct position position, int32_t line_offset,
				     int32_t column_offset)
{
	int64_t line = (int64_t)position.line + 1 + line_offset;
	int64_t column = (int64_t)position.column + 1 + (position.line ? 0 : column_offset);

	return (struct position){ (uint32_t)MAX(line, 1), (uint32_t)MAX(column, 1) };
}
