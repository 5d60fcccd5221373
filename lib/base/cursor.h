/*
 * The one bounded reader of binary input, little-endian. A read that fails leaves the cursor where
 * it was and puts the offset in the error, whose code is ENODATA if the input merely ended.
 */
#ifndef PERFMAP_BASE_CURSOR_H
#define PERFMAP_BASE_CURSOR_H

#include "lib/base/error.h"
#include "lib/base/span.h"

struct cursor {
	const uint8_t *at;
	const uint8_t *end;
	uint64_t end_offset; /* of `end`, in the file that these bytes are a window on */
};

/* `offset` is where `data` lies in its file. */
static inline struct cursor cursor_over(const void *data, size_t size, uint64_t offset)
{
	const uint8_t *at = data ? data : ""; /* even adding 0 to NULL is undefined */

	return (struct cursor){ at, at + size, offset + size };
}

static inline size_t cursor_left(const struct cursor *in)
{
	return (size_t)(in->end - in->at);
}

static inline uint64_t cursor_offset(const struct cursor *in)
{
	return in->end_offset - cursor_left(in);
}

void cursor_report_end(const struct cursor *in, struct error *err);

static inline bool cursor_need(const struct cursor *in, uint64_t size, struct error *err)
{
	if (likely(size <= cursor_left(in)))
		return true;
	cursor_report_end(in, err);
	return false;
}

static inline bool cursor_skip(struct cursor *in, uint64_t size, struct error *err)
{
	if (!cursor_need(in, size, err))
		return false;
	in->at += size;
	return true;
}

static inline bool cursor_copy(struct cursor *in, void *out, size_t size, struct error *err)
{
	if (!cursor_need(in, size, err))
		return false;
	memcpy(out, in->at, size);
	in->at += size;
	return true;
}

static inline bool cursor_span(struct cursor *in, uint64_t size, struct span *out,
			       struct error *err)
{
	*out = (struct span){ (const char *)in->at, size };
	return cursor_skip(in, size, err);
}

/* The next `size` bytes as a cursor of their own. */
static inline bool cursor_part(struct cursor *in, uint64_t size, struct cursor *out,
			       struct error *err)
{
	if (!cursor_need(in, size, err))
		return false;
	*out = cursor_over(in->at, size, cursor_offset(in));
	in->at += size;
	return true;
}

static inline bool cursor_u8(struct cursor *in, uint8_t *out, struct error *err)
{
	return cursor_copy(in, out, sizeof(*out), err);
}

static inline bool cursor_u16(struct cursor *in, uint16_t *out, struct error *err)
{
	return cursor_copy(in, out, sizeof(*out), err);
}

static inline bool cursor_u32(struct cursor *in, uint32_t *out, struct error *err)
{
	return cursor_copy(in, out, sizeof(*out), err);
}

static inline bool cursor_u64(struct cursor *in, uint64_t *out, struct error *err)
{
	return cursor_copy(in, out, sizeof(*out), err);
}

/* Unsigned LEB128, of at most ten bytes. */
bool cursor_uleb(struct cursor *in, uint64_t *out, struct error *err);

/* Text up to a NUL, which is consumed but is not part of `out`. */
bool cursor_cstring(struct cursor *in, struct span *out, struct error *err);

#endif
