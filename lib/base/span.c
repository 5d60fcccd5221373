#include "lib/base/span.h"

static bool is_blank(char c)
{
	return c == ' ' || c == '\t';
}

struct span span_cut(struct span *rest, char separator)
{
	const char *found = rest->size ? memchr(rest->data, separator, rest->size) : NULL;
	struct span head = found ? span_between(rest->data, found) : *rest;

	span_advance(rest, head.size + (found != NULL));
	return head;
}

struct span span_word(struct span *rest)
{
	struct span word;

	while (rest->size && is_blank(rest->data[0]))
		span_advance(rest, 1);
	word = (struct span){ rest->data, 0 };
	for (; rest->size && !is_blank(rest->data[0]); word.size++)
		span_advance(rest, 1);
	return word;
}

struct span span_trim(struct span span)
{
	while (span.size && is_blank(span.data[0]))
		span_advance(&span, 1);
	while (span.size && is_blank(span.data[span.size - 1]))
		span.size--;
	return span;
}

static unsigned int digit_value(char c)
{
	if (c >= '0' && c <= '9')
		return (unsigned int)(c - '0');
	if ((c | 0x20) >= 'a' && (c | 0x20) <= 'f')
		return (unsigned int)((c | 0x20) - 'a' + 10);
	return UINT8_MAX;
}

static inline bool to_number(struct span span, unsigned int base, uint64_t *out)
{
	uint64_t value = 0;

	for (size_t i = 0; i < span.size; i++) {
		unsigned int digit = digit_value(span.data[i]);

		if (digit >= base || __builtin_mul_overflow(value, base, &value) ||
		    __builtin_add_overflow(value, digit, &value))
			return false;
	}
	*out = value;
	return span.size > 0;
}

bool span_to_u64(struct span span, uint64_t *out)
{
	return to_number(span, 10, out);
}

bool span_to_i64(struct span span, int64_t *out)
{
	bool negative = span_skip(&span, "-");
	uint64_t value;

	if (!span_to_u64(span, &value) || value > INT64_MAX)
		return false;
	*out = negative ? -(int64_t)value : (int64_t)value;
	return true;
}

bool span_to_hex(struct span span, uint64_t *out)
{
	if (!span_skip(&span, "0x"))
		span_skip(&span, "0X");
	return to_number(span, 16, out);
}
