#include "perf-scripts/flame/json.h"

/* Decodes the first character. Returns its size, or 0 if the bytes are not UTF-8. */
static size_t decode_utf8(struct span text, uint32_t *character)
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
	       (character >= 0x2066 && character <= 0x2069);   /* bidi isolates */
}

void json_write_string(FILE *out, struct span string)
{
	putc_unlocked('"', out);
	while (string.size) {
		uint32_t character;
		size_t size = decode_utf8(string, &character);

		if (!size || is_control(character)) {
			fprintf(out, "\\\\x%02x", (uint8_t)string.data[0]);
			size = 1;
		} else if (size == 1 && strchr("\"\\<>&", (int)character)) {
			fprintf(out, "\\u%04x", character);
		} else {
			fwrite_unlocked(string.data, 1, size, out);
		}
		span_advance(&string, size);
	}
	putc_unlocked('"', out);
}

/* A page is mostly small integers, on which printf() would spend most of the run. */
void json_write_number(FILE *out, double number)
{
	uint32_t whole = number <= UINT32_MAX ? (uint32_t)number : 0;
	char digits[10];
	size_t count = 0;

	if (whole != number) {
		fprintf(out, "%.17g", number);
		return;
	}
	do {
		digits[count++] = (char)('0' + whole % 10);
		whole /= 10;
	} while (whole);
	while (count)
		putc_unlocked(digits[--count], out);
}
