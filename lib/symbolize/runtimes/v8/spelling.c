#include "lib/symbolize/runtimes/v8/spelling.h"

const struct language js_language = {
	.name = "JS",
	.symbol_file = "js.so",
	.anonymous = "<anonymous>",
	.turn_bytes = 1024,
};

/* V8's tags for functions: JS from Node 20 on, the next three before it, and top-level code. */
static const char *const v8_tags[] = {
	"JS:", "LazyCompile:", "Function:", "InterpretedFunction:", "Script:", "Eval:",
};

/* Interpreted, baseline, Maglev and TurboFan. */
static bool is_tier_mark(struct span name, size_t at)
{
	return at < name.size && name.data[at] && strchr("~^+*", name.data[at]);
}

/* From Node 26 an "o" may precede the mark, and from 24 a quote may follow it. */
static void skip_v8_tier(struct span *name)
{
	size_t at = span_starts(*name, "o");

	if (is_tier_mark(*name, at)) {
		span_advance(name, at + 1);
		span_skip(name, "'");
	}
}

static bool starts_like_a_script(struct span text)
{
	size_t scheme = 0;

	while (scheme < text.size &&
	       (text.data[scheme] == '-' || (text.data[scheme] >= 'a' && text.data[scheme] <= 'z')))
		scheme++;
	if (span_starts(text, "/") || span_starts(text, "node:"))
		return true;
	span_advance(&text, scheme);
	return scheme && span_starts(text, "://");
}

/*
 * Both the function and the file may hold spaces. A handler called "GET /users" is far likelier
 * than a folder whose name ends in a space, so the last thing that starts like a script is the
 * script.
 */
static const char *find_js_separator(struct span text)
{
	const char *end = text.data + text.size, *space;
	struct span rest = text;

	if (span_starts(text, " "))
		return text.data;
	for (space = end; (space = memrchr(text.data, ' ', (size_t)(space - text.data)));)
		if (starts_like_a_script(span_between(space + 1, end)))
			return space;
	if (span_skip(&rest, "get ") || span_skip(&rest, "set ")) {
		space = memchr(rest.data, ' ', rest.size);
		if (space)
			return space;
	}
	return memchr(text.data, ' ', text.size);
}

static struct name_parts parse_js(struct span name, bool is_top_level)
{
	struct name_parts parts = { .language = &js_language };
	const char *separator = NULL;

	skip_v8_tier(&name);
	parts.function = name;
	if (name_take_number(&name, ":", &parts.line)) {
		uint32_t last = parts.line;
		struct span shorter = name;

		if (last && name_take_number(&shorter, ":", &parts.line)) {
			parts.column = last;
			name = shorter;
		}
		separator = find_js_separator(name);
	} else if (is_top_level && span_starts(name, " ")) {
		/* A listing of existing code gives a script no line. */
		parts.line = 1;
		separator = name.data;
	}
	if (!separator) {
		/* WebAssembly functions have no place, and end in their compiler's name. */
		if (!name_drop_suffix(&parts.function, "-liftoff"))
			name_drop_suffix(&parts.function, "-turbofan");
		return (struct name_parts){ .language = &js_language, .function = parts.function };
	}
	parts.function = span_between(name.data, separator);
	if (span_is(parts.function, js_language.anonymous))
		parts.function.size = 0;
	parts.file = span_between(separator + 1, name.data + name.size);
	parts.is_url = span_skip(&parts.file, "file://");
	return parts;
}

static bool parse(struct span name, struct name_parts *parts)
{
	for (size_t i = 0; i < ARRAY_SIZE(v8_tags); i++) {
		struct span rest = name;

		/* "Script::run()" is C++. */
		if (span_skip(&rest, v8_tags[i]) && !span_starts(rest, ":")) {
			*parts = parse_js(rest, span_starts(name, "Script:"));
			return true;
		}
	}
	return false;
}

const struct spelling v8_spelling = { &js_language, parse };

struct span v8_script_of(struct span name)
{
	struct name_parts parts;

	if (!parse(name, &parts) || !parts.file.data)
		return span_of("");
	return span_between(parts.file.data - (parts.is_url ? strlen("file://") : 0),
			    parts.file.data + parts.file.size);
}
