/*
 * A growing string. All zeroes is an empty one. Running out of memory is remembered in `failed`, so
 * that a caller can add many pieces and check once.
 */
#ifndef PERFMAP_BASE_TEXT_H
#define PERFMAP_BASE_TEXT_H

#include "lib/base/span.h"

struct text {
	char *data; /* NUL-terminated once anything was added */
	size_t size;
	size_t capacity;
	bool failed;
};

void text_deinit(struct text *text);

void text_add(struct text *text, struct span piece);
void text_printf(struct text *text, const char *format, ...) PRINTF_LIKE(2, 3);

/* Writes control bytes, and any byte that `also` holds, as \xHH. */
void text_add_escaped(struct text *text, struct span piece, const char *also);
/* Turns each \xHH back into its byte. */
void text_add_unescaped(struct text *text, struct span piece);
/* As one word of a shell command, in quotes only where it needs them. */
void text_add_shell_word(struct text *text, const char *word);

static inline void text_truncate(struct text *text, size_t size)
{
	text->size = size;
	if (text->data)
		text->data[size] = '\0';
}

static inline const char *text_string(const struct text *text)
{
	return text->data ? text->data : "";
}

static inline struct span text_span(const struct text *text)
{
	return (struct span){ text_string(text), text->size };
}

#endif
