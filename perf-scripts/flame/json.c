#include "perf-scripts/flame/json.h"

#include "lib/base/utf8.h"

void json_write_string(FILE *out, struct span string)
{
	putc_unlocked('"', out);
	while (string.size) {
		size_t size = utf8_printable_size(string);
		uint8_t first = (uint8_t)string.data[0];

		if (!size) {
			fprintf(out, "\\\\x%02x", first);
			size = 1;
		} else if (strchr("\"\\<>&", first)) {
			fprintf(out, "\\u%04x", first);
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

void json_write_item(FILE *out, bool is_first, double number)
{
	if (!is_first)
		putc_unlocked(',', out);
	json_write_number(out, number);
}

/* Least significant first. The two ranges leave out the quote, the backslash and "<". */
void json_write_digits(FILE *out, uint64_t number)
{
	for (; number > '[' - '>'; number /= 32)
		putc_unlocked(']' + (int)(number % 32), out);
	putc_unlocked('>' + (int)number, out);
}
