#include "lib/base/cursor.h"

#include <inttypes.h>

void cursor_report_end(const struct cursor *in, struct error *err)
{
	error_code(err, ENODATA, "offset %" PRIu64 ": the data ends too soon", cursor_offset(in));
}

bool cursor_uleb(struct cursor *in, uint64_t *out, struct error *err)
{
	const uint8_t *at = in->at;
	uint64_t value = 0;

	for (unsigned int shift = 0; shift < 64; shift += 7) {
		if (at == in->end) {
			cursor_report_end(in, err);
			return false;
		}
		value |= (uint64_t)(*at & 0x7f) << shift;
		if (*at++ < 0x80) {
			in->at = at;
			*out = value;
			return true;
		}
	}
	return error_set(err, "offset %" PRIu64 ": a number of over ten bytes", cursor_offset(in));
}

bool cursor_cstring(struct cursor *in, struct span *out, struct error *err)
{
	const uint8_t *nul = cursor_left(in) ? memchr(in->at, '\0', cursor_left(in)) : NULL;

	if (!nul) {
		cursor_report_end(in, err);
		return false;
	}
	*out = span_between((const char *)in->at, (const char *)nul);
	in->at = nul + 1;
	return true;
}
