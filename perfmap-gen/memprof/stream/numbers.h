/*
 * cursor_uleb(), made for a loop over many millions of numbers. The cursor's address never escapes,
 * so that it can stay in registers.
 */
#ifndef PERFMAP_MEMPROF_STREAM_NUMBERS_H
#define PERFMAP_MEMPROF_STREAM_NUMBERS_H

#include "lib/base/cursor.h"

#define ALWAYS_INLINE inline __attribute__((always_inline))

/* The top bit of each of a word's first four bytes, which says that another byte follows. */
#define MORE_AFTER_FOUR 0x80808080

/*
 * Addresses in one 256 MiB region differ only in their first four bytes. This is the rest of the
 * last one: `word & mask == pattern` if the next is its neighbour.
 */
struct region {
	uint64_t mask;
	uint64_t pattern;
	uint64_t base;
	size_t length;
};

#define NO_REGION ((struct region){ .pattern = 1 })

/* Returns where the number ends, or NULL. */
static __attribute__((noinline, unused)) const uint8_t *parse_uleb(const uint8_t *at,
								   const uint8_t *end,
								   uint64_t end_offset,
								   uint64_t *out, struct error *err)
{
	struct cursor in = { at, end, end_offset };

	return cursor_uleb(&in, out, err) ? in.at : NULL;
}

static ALWAYS_INLINE bool read_any_number(struct cursor *in, uint64_t *out, struct error *err)
{
	const uint8_t *next = parse_uleb(in->at, in->end, in->end_offset, out, err);

	if (next)
		in->at = next;
	return next;
}

/* For any number, and quickest for one of a single byte. */
static ALWAYS_INLINE bool read_number(struct cursor *in, uint64_t *out, struct error *err)
{
	if (likely(cursor_left(in) && *in->at < 0x80)) {
		*out = *in->at++;
		return true;
	}
	if (likely(cursor_left(in) >= 2 && in->at[1] < 0x80)) {
		*out = (in->at[0] & 0x7f) | (uint64_t)in->at[1] << 7;
		in->at += 2;
		return true;
	}
	return read_any_number(in, out, err);
}

static inline void region_enter(struct region *region, uint64_t word, size_t length, uint64_t value)
{
	if (length <= 4 || length > sizeof(word))
		return;
	region->mask = UINT64_MAX >> (64 - 8 * length) >> 32 << 32 | MORE_AFTER_FOUR;
	region->pattern = word & region->mask;
	region->base = value >> 28 << 28;
	region->length = length;
}

/* For any number, and quickest for an address near the last one. */
static ALWAYS_INLINE bool read_address(struct cursor *in, struct region *region, uint64_t *out,
				       struct error *err)
{
	const uint8_t *start = in->at;
	uint64_t word;
	uint32_t low;

	if (unlikely(cursor_left(in) < sizeof(word)))
		return read_number(in, out, err);
	memcpy(&word, in->at, sizeof(word));
	if (likely((word & region->mask) == region->pattern)) {
		low = (uint32_t)(word & 0x007f007f) | (uint32_t)(word & 0x7f007f00) >> 1;
		*out = region->base | (low & 0xffff) | low >> 16 << 14;
		in->at += region->length;
		return true;
	}
	if (!read_any_number(in, out, err))
		return false;
	region_enter(region, word, (size_t)(in->at - start), *out);
	return true;
}

#endif
