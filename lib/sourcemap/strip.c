#include "lib/sourcemap/strip.h"

/* The size of the string or the single other character at the front. */
static size_t token_size(struct span rest)
{
	size_t size = 1;

	if (*rest.data != '"')
		return size;
	while (size < rest.size && rest.data[size] != '"')
		size += rest.data[size] == '\\' ? 2 : 1;
	return MIN(size + 1, rest.size);
}

void sourcemap_strip(struct text *json)
{
	struct span rest = text_span(json), last_string = { 0 };
	bool is_value = false, dropping = false;
	size_t kept = 0;

	while (rest.size) {
		struct span token = { rest.data, token_size(rest) };
		char first = *token.data;

		span_advance(&rest, token.size);
		dropping &= first != ']';
		if (dropping || first == ' ' || first == '\t' || first == '\r' || first == '\n')
			continue;
		memmove(json->data + kept, token.data, token.size);
		if (first == '"')
			last_string = (struct span){ json->data + kept, token.size };
		kept += token.size;
		dropping = first == '[' && is_value &&
			   (span_is(last_string, "\"sourcesContent\"") ||
			    span_is(last_string, "\"names\""));
		is_value = first == ':';
	}
	text_truncate(json, kept);
}
