/* Seeds: sourcemap/?*.pair */
#include "lib/sourcemap/lookup.h"
#include "lib/sourcemap/url.h"
#include "tests/fuzz/fuzz.h"

static void read_url(struct span script)
{
	CLEANUP(text_deinit) struct text out = { 0 };
	struct span url;

	if (url_of_map(script, &url) && !url_add_data(&out, url))
		url_add_path(&out, span_of("/srv/app.js"), url);
}

/* Asks about every parenthesis, by the bytes before it as a name, with and without the column. */
static void look_everywhere(struct mapped_script *mapped)
{
	struct span code = text_span(&mapped->code);
	struct source_place original;

	for (size_t at = 0; at < MIN(code.size, 2048); at++) {
		struct position position;
		struct source_place place = { .name = { code.data + at - at % 4, at % 4 } };

		if (code.data[at] != '(' && (!at || code.data[at - 1] != '='))
			continue;
		position = script_position(&mapped->script, at);
		place.line = position.line + 1;
		mapped_script_function(mapped, &place, &original);
		place.column = position.column + 1;
		mapped_script_function(mapped, &place, &original);
		mapped_script_line(mapped, &place, &original);
	}
}

/* The input is a script, a form feed and a map. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(mapped_script_deinit) struct mapped_script mapped = { 0 };
	struct span json = { (const char *)data, size }, script = span_cut(&json, '\f');
	struct error err;

	read_url(script);
	text_add(&mapped.code, script);
	text_add(&mapped.map_path, span_of("/srv/app.js.map"));
	if (mapped_script_parse(&mapped, json, &err))
		look_everywhere(&mapped);
	return 0;
}
