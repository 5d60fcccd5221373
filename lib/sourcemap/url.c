#include "lib/sourcemap/url.h"

#include "lib/sourcemap/vlq.h"

#include <ctype.h>

static struct span without_trailing_space(struct span text)
{
	while (text.size && isspace((unsigned char)text.data[text.size - 1]))
		text.size--;
	return text;
}

/* Takes the last line that is not blank. */
static struct span cut_last_line(struct span *text)
{
	struct span all = without_trailing_space(*text);
	const char *newline = all.size ? memrchr(all.data, '\n', all.size) : NULL;

	*text = span_between(all.data, newline ? newline + 1 : all.data);
	return span_trim(span_between(text->data + text->size, all.data + all.size));
}

/* The comment may share its line with code. It starts with // or slash-star, then # or @. */
static bool url_in_line(struct span line, struct span *url)
{
	static const char key[] = "sourceMappingURL=";
	const char *found, *end = line.data + line.size;
	struct span before;

	*url = (struct span){ 0 };
	for (const char *at = line.data;
	     (found = memmem(at, (size_t)(end - at), key, strlen(key)));) {
		at = found + strlen(key);
		*url = span_between(at, end);
	}
	if (!url->data)
		return false;
	before = span_trim(span_between(line.data, url->data - strlen(key)));
	if (span_ends(*url, "*/") && (span_ends(before, "/*#") || span_ends(before, "/*@")))
		*url = span_trim((struct span){ url->data, url->size - strlen("*/") });
	else if (!span_ends(before, "//#") && !span_ends(before, "//@"))
		return false;
	/* A quote shows that this is no comment, but a string in the code of a bundler. */
	return url->size && !memchr(url->data, '"', url->size) &&
	       !memchr(url->data, '`', url->size) && !memchr(url->data, '\'', url->size);
}

bool url_of_map(struct span script, struct span *url)
{
	struct span line;

	do {
		line = cut_last_line(&script);
		if (line.size && url_in_line(line, url))
			return true;
	} while (span_starts(line, "//") || (span_starts(line, "/*") && span_ends(line, "*/")));
	return false;
}

void url_add_decoded(struct text *out, struct span url)
{
	while (url.size) {
		char byte = *url.data;
		uint64_t value;

		if (byte == '%' && url.size >= 3 &&
		    span_to_hex((struct span){ url.data + 1, 2 }, &value) && value) {
			byte = (char)value;
			span_advance(&url, 2);
		}
		text_add(out, (struct span){ &byte, 1 });
		span_advance(&url, 1);
	}
}

static void add_base64_decoded(struct text *out, struct span digits)
{
	unsigned int bits = 0, count = 0;
	char bytes[256];
	size_t size = 0;
	int value;

	for (size_t i = 0; i < digits.size && (value = base64_digit(digits.data[i])) >= 0; i++) {
		bits = (bits << 6 | (unsigned int)value) & 0xffff;
		count += 6;
		if (count >= 8)
			bytes[size++] = (char)(bits >> (count -= 8));
		if (size == sizeof(bytes)) {
			text_add(out, (struct span){ bytes, size });
			size = 0;
		}
	}
	text_add(out, (struct span){ bytes, size });
}

bool url_add_data(struct text *out, struct span url)
{
	if (!span_starts(url, "data:"))
		return false;
	if (span_ends(span_cut(&url, ','), ";base64"))
		add_base64_decoded(out, url);
	else
		url_add_decoded(out, url);
	return true;
}

static bool has_scheme(struct span url)
{
	size_t size = 0;

	while (size < url.size && (isalnum((unsigned char)url.data[size]) ||
				   url.data[size] == '-' || url.data[size] == '+'))
		size++;
	return size && size < url.size && url.data[size] == ':';
}

/* Dots are resolved in the text, as in any URL, and never climb above the root. */
static void add_normalised(struct text *out, struct span path)
{
	size_t root = out->size;

	while (path.size) {
		struct span part = span_cut(&path, '/');

		if (span_is(part, "..")) {
			const char *slash = memrchr(text_string(out) + root, '/', out->size - root);

			text_truncate(out, slash ? (size_t)(slash - out->data) : root);
		} else if (part.size && !span_is(part, ".")) {
			text_add(out, span_of("/"));
			text_add(out, part);
		}
	}
}

bool url_add_path(struct text *out, struct span base, struct span url)
{
	CLEANUP(text_deinit) struct text joined = { 0 };

	if (span_starts(url, "file:///") || span_starts(url, "file://localhost/")) {
		span_skip(&url, "file://");
		span_skip(&url, "localhost");
	} else if (has_scheme(url) || span_starts(url, "//")) {
		text_add(out, url);
		return false;
	}
	if (!span_starts(url, "/") && !span_starts(base, "/")) {
		url_add_decoded(out, url);
		return false;
	}
	if (!span_starts(url, "/")) {
		text_add(&joined, base);
		text_add(&joined, span_of("/../"));
	}
	url_add_decoded(&joined, url);
	add_normalised(out, text_span(&joined));
	out->failed |= joined.failed;
	return true;
}
