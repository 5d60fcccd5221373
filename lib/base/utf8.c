#include "lib/base/utf8.h"

/* Decodes the first character. Returns its size, or 0 if the bytes are not UTF-8. */
static size_t decode(struct span text, uint32_t *character)
{
	static const uint32_t least[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	const uint8_t *bytes = (const uint8_t *)text.data;
	size_t size = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
	bool is_surrogate;

	*character = bytes[0];
	if (bytes[0] < 0x80)
		return 1;
	if (bytes[0] < 0xc0 || bytes[0] >= 0xf8 || size > text.size)
		return 0;
	*character &= 0x7fu >> size;
	for (size_t i = 1; i < size; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		*character = *character << 6 | (bytes[i] & 0x3fu);
	}
	is_surrogate = *character >= 0xd800 && *character <= 0xdfff;
	return *character >= least[size] && *character <= 0x10ffff && !is_surrogate ? size : 0;
}

static bool is_control(uint32_t character)
{
	return character < 0x20 || (character >= 0x7f && character <= 0x9f) ||
	       (character >= 0x2028 && character <= 0x202e) || /* separators, bidi overrides */
	       (character >= 0x2066 && character <= 0x2069) || /* bidi isolates */
	       character == 0xfffe || character == 0xffff;     /* which XML forbids */
}

size_t utf8_printable_size(struct span text)
{
	uint32_t character;
	size_t size = decode(text, &character);

	return is_control(character) ? 0 : size;
}

void utf8_add_printable(struct text *out, struct span text)
{
	size_t plain = 0;

	while (plain < text.size) {
		size_t size =
			utf8_printable_size((struct span){ text.data + plain, text.size - plain });

		plain += size;
		if (size)
			continue;
		text_add(out, (struct span){ text.data, plain });
		text_printf(out, "\\x%02x", (uint8_t)text.data[plain]);
		span_advance(&text, plain + 1);
		plain = 0;
	}
	text_add(out, text);
}

void utf8_add_frame(struct text *out, struct span name)
{
	size_t start = out->size;

	/* At the start of a line, that would be a comment. */
	if (span_skip(&name, "# "))
		text_add(out, span_of("\\x23 "));
	utf8_add_printable(out, name);
	for (size_t i = start; i < out->size; i++)
		if (out->data[i] == ';')
			out->data[i] = ':';
}
