#include "lib/v8/string.h"

/* The low bits of a string's instance type, and its fields. The same in Node 16 to 26. */
#define REPRESENTATION_MASK 7
#define ONE_BYTE 8
#define UNCACHED 16 /* an external string whose characters only a virtual call can find */
enum {
	SEQUENTIAL = 0,
	CONS = 1,
	EXTERNAL = 2,
	SLICED = 3,
	THIN = 5,
};
#define CHARACTERS 16
#define FIRST 16 /* also the parent of a slice, and the string that a thin one stands for */
#define SECOND 24
#define SLICE_OFFSET 24
#define EXTERNAL_DATA 24

/* Sources and names are flat, or made of a few pieces. */
#define DEPTH_MAX 32
#define PIECES_MAX 1024
#define CHUNK 1024

struct visit {
	struct v8_heap *heap;
	void (*visit)(void *context, const uint16_t *units, size_t count);
	void *context;
	unsigned int pieces;
	uint16_t units[CHUNK];
	uint8_t bytes[CHUNK];
};

static bool read_header(struct v8_heap *heap, uint64_t string, uint16_t *type, uint32_t *length)
{
	uint64_t words[2];

	if (!v8_load(heap, string, V8_STRING, words, sizeof(words)))
		return false;
	*length = (uint32_t)(words[1] >> 32);
	return *length <= INT32_MAX && v8_map_type(heap, words[0], type);
}

bool v8_string_length(struct v8_heap *heap, uint64_t string, uint32_t *length)
{
	uint16_t type;

	return read_header(heap, string, &type, length);
}

static bool visit_flat(struct visit *visit, uint64_t data, uint16_t type, uint32_t from,
		       uint32_t to)
{
	for (uint64_t at = from; at < to; at += CHUNK) {
		size_t count = MIN(to - at, CHUNK);

		if (type & ONE_BYTE) {
			if (!v8_read(visit->heap, data + at, visit->bytes, count))
				return false;
			for (size_t i = 0; i < count; i++)
				visit->units[i] = visit->bytes[i];
		} else if (!v8_read(visit->heap, data + 2 * at, visit->units, 2 * count)) {
			return false;
		}
		visit->visit(visit->context, visit->units, count);
	}
	return true;
}

static bool visit_range(struct visit *visit, uint64_t string, uint32_t from, uint32_t to,
			unsigned int depth)
{
	struct v8_heap *heap = visit->heap;
	uint32_t length, shift;
	uint64_t first;
	uint16_t type;

	if (from >= to)
		return true;
	if (++depth > DEPTH_MAX || ++visit->pieces > PIECES_MAX ||
	    !read_header(heap, string, &type, &length) || to > length)
		return false;
	if ((type & REPRESENTATION_MASK) == SEQUENTIAL)
		return visit_flat(visit, string - V8_TAG + CHARACTERS, type, from, to);
	first = v8_field(heap, string, FIRST);
	switch (type & REPRESENTATION_MASK) {
	case EXTERNAL:
		return !(type & UNCACHED) &&
		       visit_flat(visit, v8_field(heap, string, EXTERNAL_DATA), type, from, to);
	case THIN:
		return visit_range(visit, first, from, to, depth);
	case SLICED:
		shift = (uint32_t)v8_smi(v8_field(heap, string, SLICE_OFFSET));
		return shift <= INT32_MAX &&
		       visit_range(visit, first, from + shift, to + shift, depth);
	case CONS:
		return v8_string_length(heap, first, &shift) &&
		       visit_range(visit, first, from, MIN(to, shift), depth) &&
		       visit_range(visit, v8_field(heap, string, SECOND), from - MIN(from, shift),
				   to - MIN(to, shift), depth);
	default:
		return false;
	}
}

bool v8_string_each(struct v8_heap *heap, uint64_t string, uint32_t limit,
		    void (*visit)(void *context, const uint16_t *units, size_t count),
		    void *context)
{
	struct visit state;
	uint32_t length;

	/* Not by an initialiser, which would clear the buffers for every short name. */
	state.heap = heap;
	state.visit = visit;
	state.context = context;
	state.pieces = 0;
	return v8_string_length(heap, string, &length) &&
	       visit_range(&state, string, 0, MIN(length, limit), 0);
}

struct encoder {
	struct text *out;
	uint32_t lead; /* the first half of a surrogate pair, or 0 */
};

#define IS_LEAD(unit) (((unit)&0xfc00) == 0xd800)
#define IS_TRAIL(unit) (((unit)&0xfc00) == 0xdc00)
#define REPLACEMENT 0xfffd

static char *put_utf8(char *at, uint32_t point)
{
	static const uint8_t first_bits[] = { 0, 0xc0, 0xe0, 0xf0 };
	unsigned int more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);

	*at++ = (char)(first_bits[more] | point >> 6 * more);
	while (more--)
		*at++ = (char)(0x80 | (point >> 6 * more & 0x3f));
	return at;
}

static void encode(void *context, const uint16_t *units, size_t count)
{
	struct encoder *encoder = context;
	char bytes[3 * (CHUNK + 1)], *at = bytes;

	for (size_t i = 0; i < count; i++) {
		uint32_t unit = units[i], lead = encoder->lead;

		encoder->lead = IS_LEAD(unit) ? unit : 0;
		if (lead && IS_TRAIL(unit)) {
			at = put_utf8(at, 0x10000 + ((lead & 0x3ff) << 10 | (unit & 0x3ff)));
			continue;
		}
		if (lead)
			at = put_utf8(at, REPLACEMENT);
		if (!encoder->lead)
			at = put_utf8(at, IS_TRAIL(unit) ? REPLACEMENT : unit);
	}
	text_add(encoder->out, span_between(bytes, at));
}

bool v8_string_add(struct v8_heap *heap, uint64_t string, uint32_t limit, struct text *out)
{
	struct encoder encoder = { out, 0 };
	size_t before = out->size;

	if (v8_string_each(heap, string, limit, encode, &encoder))
		return true;
	text_truncate(out, before);
	return false;
}
