/* A piece of someone else's text: not NUL-terminated, and free to hold any byte. */
#ifndef PERFMAP_BASE_SPAN_H
#define PERFMAP_BASE_SPAN_H

#include "lib/base/compiler.h"

#include <string.h>

struct span {
	const char *data;
	size_t size;
};

/* For printf's "%.*s". */
#define SPAN_ARGS(span) (int)(span).size, (span).data

static inline struct span span_of(const char *string)
{
	return (struct span){ string, strlen(string) };
}

static inline struct span span_between(const char *start, const char *end)
{
	return (struct span){ start, (size_t)(end - start) };
}

static inline bool span_equal(struct span a, struct span b)
{
	return a.size == b.size && (!a.size || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool span_is(struct span span, const char *string)
{
	return span_equal(span, span_of(string));
}

static inline bool span_starts(struct span span, const char *prefix)
{
	size_t size = strlen(prefix);

	return span.size >= size && span_is((struct span){ span.data, size }, prefix);
}

static inline bool span_ends(struct span span, const char *suffix)
{
	size_t size = strlen(suffix);

	return span.size >= size &&
	       span_is((struct span){ span.data + span.size - size, size }, suffix);
}

static inline void span_advance(struct span *span, size_t size)
{
	if (size)
		span->data += size;
	span->size -= size;
}

/* Drops the prefix if it is there, and says whether it was. */
static inline bool span_skip(struct span *span, const char *prefix)
{
	if (!span_starts(*span, prefix))
		return false;
	span_advance(span, strlen(prefix));
	return true;
}

/* Takes the text before the next separator, or all that is left, and drops the separator. */
struct span span_cut(struct span *rest, char separator);

/* Takes the next run of bytes that are neither space nor tab. */
struct span span_word(struct span *rest);

/* Without spaces and tabs at either end. */
struct span span_trim(struct span span);

/* The whole span must be the number, and it must fit. Hex may start with 0x. */
bool span_to_u64(struct span span, uint64_t *out);
bool span_to_i64(struct span span, int64_t *out);
bool span_to_hex(struct span span, uint64_t *out);

#endif
