#include "lib/sourcemap/vlq.h"

/* A digit holds five bits, low ones first, and says whether more follow. Bit 0 is the sign. */
#define BITS 5
#define MORE (1 << BITS)
#define SHIFT_MAX 35

int base64_digit(char digit)
{
	if (digit >= 'A' && digit <= 'Z')
		return digit - 'A';
	if (digit >= 'a' && digit <= 'z')
		return digit - 'a' + 26;
	if (digit >= '0' && digit <= '9')
		return digit - '0' + 52;
	return digit == '+' ? 62 : digit == '/' ? 63 : -1;
}

bool vlq_take(struct span *digits, int64_t *out)
{
	int64_t bits = 0;

	/* ECMA-426 allows any number of leading zeroes. */
	for (int shift = 0; digits->size; shift = MIN(shift + BITS, SHIFT_MAX)) {
		int digit = base64_digit(*digits->data);

		span_advance(digits, 1);
		if (digit < 0)
			return false;
		bits |= (int64_t)(digit % MORE) << shift;
		if (digit < MORE) {
			*out = bits & 1 ? -(bits >> 1) : bits >> 1;
			return bits >> 1 <= UINT32_MAX;
		}
	}
	return false;
}

void vlq_add(struct text *out, int64_t number)
{
	static const char alphabet[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	uint64_t bits = number < 0 ? -(uint64_t)number << 1 | 1 : (uint64_t)number << 1;
	char digits[13];
	size_t count = 0;

	for (; bits >= MORE; bits >>= BITS)
		digits[count++] = alphabet[MORE | bits % MORE];
	digits[count++] = alphabet[bits];
	text_add(out, (struct span){ digits, count });
}
