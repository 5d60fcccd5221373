#include "lib/base/text.h"

#include "lib/base/vec.h"

#include <stdarg.h>

void text_deinit(struct text *text)
{
	free(text->data);
	*text = (struct text){ 0 };
}

static bool make_room(struct text *text, size_t more)
{
	size_t total = text->size + more + 1;

	if (total <= text->capacity || vec_grow(&text->data, &text->capacity, total, 1))
		return true;
	text->failed = true;
	return false;
}

void text_add(struct text *text, struct span piece)
{
	if (!make_room(text, piece.size))
		return;
	if (piece.size)
		memcpy(text->data + text->size, piece.data, piece.size);
	text_truncate(text, text->size + piece.size);
}

void text_printf(struct text *text, const char *format, ...)
{
	va_list args;
	int size = 64;

	/* The second round knows the size. */
	while (size >= 0 && make_room(text, (size_t)size)) {
		size_t room = text->capacity - text->size;

		va_start(args, format);
		size = vsnprintf(text->data + text->size, room, format, args);
		va_end(args);
		if ((size_t)size < room) {
			text->size += (size_t)size;
			return;
		}
	}
	text->failed = true;
	text_truncate(text, text->size);
}

void text_add_escaped(struct text *text, struct span piece, const char *also)
{
	size_t plain = 0;

	while (plain < piece.size) {
		unsigned char byte = (unsigned char)piece.data[plain];

		if (byte >= 0x20 && byte != 0x7f && !(*also && strchr(also, byte))) {
			plain++;
			continue;
		}
		text_add(text, (struct span){ piece.data, plain });
		text_printf(text, "\\x%02x", byte);
		span_advance(&piece, plain + 1);
		plain = 0;
	}
	text_add(text, piece);
}

void text_add_unescaped(struct text *text, struct span piece)
{
	const char *mark;
	uint64_t value;

	while (piece.size && (mark = memchr(piece.data, '\\', piece.size))) {
		size_t size = 1;
		char byte = '\\';

		text_add(text, span_between(piece.data, mark));
		piece = span_between(mark, piece.data + piece.size);
		if (piece.size >= 4 && mark[1] == 'x' &&
		    span_to_hex((struct span){ mark + 2, 2 }, &value)) {
			byte = (char)value;
			size = 4;
		}
		text_add(text, (struct span){ &byte, 1 });
		span_advance(&piece, size);
	}
	text_add(text, piece);
}

void text_add_shell_word(struct text *text, const char *word)
{
	static const char plain[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789%+,-./:=@_";

	if (*word && !word[strspn(word, plain)]) {
		text_add(text, span_of(word));
		return;
	}
	text_add(text, span_of("'"));
	for (; *word; word++)
		text_add(text, *word == '\'' ? span_of("'\\''") : (struct span){ word, 1 });
	text_add(text, span_of("'"));
}
