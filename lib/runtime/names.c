#include "lib/runtime/names.h"

#include "lib/elf/demangle.h"

#include <inttypes.h>

#define ANONYMOUS "<anonymous>"

/* V8's tags for functions: JS from Node 20 on, the next three before it, and top-level code. */
static const char *const v8_tags[] = {
	"JS:", "LazyCompile:", "Function:", "InterpretedFunction:", "Script:", "Eval:",
};

/* Interpreted, baseline, Maglev and TurboFan; LuaJIT's names use the first and the last. */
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

static bool drop_suffix(struct span *name, const char *suffix)
{
	if (!span_ends(*name, suffix))
		return false;
	name->size -= strlen(suffix);
	return true;
}

/* Takes "BEFORE123" off the end. */
static bool take_number(struct span *name, const char *before, uint32_t *number)
{
	struct span rest = *name;
	uint64_t value;

	while (rest.size && rest.data[rest.size - 1] >= '0' && rest.data[rest.size - 1] <= '9')
		rest.size--;
	if (!span_to_u64(span_between(rest.data + rest.size, name->data + name->size), &value) ||
	    value > UINT32_MAX || !drop_suffix(&rest, before))
		return false;
	*number = (uint32_t)value;
	*name = rest;
	return true;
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
	struct name_parts parts = { .language = LANGUAGE_JS };
	const char *separator = NULL;

	skip_v8_tier(&name);
	parts.function = name;
	if (take_number(&name, ":", &parts.line)) {
		uint32_t last = parts.line;
		struct span shorter = name;

		if (last && take_number(&shorter, ":", &parts.line)) {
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
		if (!drop_suffix(&parts.function, "-liftoff"))
			drop_suffix(&parts.function, "-turbofan");
		return (struct name_parts){ .language = LANGUAGE_JS, .function = parts.function };
	}
	parts.function = span_between(name.data, separator);
	if (span_is(parts.function, ANONYMOUS))
		parts.function.size = 0;
	parts.file = span_between(separator + 1, name.data + name.size);
	parts.is_url = span_skip(&parts.file, "file://");
	return parts;
}

static struct name_parts parse_lua(struct span name)
{
	struct name_parts parts = { .language = LANGUAGE_LUA };
	struct span rest = name, first;
	uint32_t trace;

	if (drop_suffix(&rest, "]") && take_number(&rest, " [trace ", &trace))
		name = rest;
	parts.function = name;
	if (!take_number(&name, ":", &parts.line))
		return parts;
	rest = name;
	first = span_cut(&rest, ' ');
	if (rest.size && first.size && !memchr(first.data, '/', first.size)) {
		parts.function = first;
		parts.file = rest;
	} else {
		parts.function.size = 0;
		parts.file = name;
	}
	return parts;
}

/* "TRACE_12::app/cart.lua:41", from a LuaJIT built with LUAJIT_USE_PERFTOOLS. */
static bool skip_perftools_prefix(struct span *name)
{
	struct span rest = *name;
	uint64_t trace;

	if (!span_skip(&rest, "TRACE_") || !span_to_u64(span_cut(&rest, ':'), &trace) ||
	    !span_skip(&rest, ":"))
		return false;
	*name = rest;
	return true;
}

struct name_parts name_parse(struct span name)
{
	for (size_t i = 0; i < ARRAY_SIZE(v8_tags); i++) {
		struct span rest = name;

		/* "Script::run()" is C++. */
		if (span_skip(&rest, v8_tags[i]) && !span_starts(rest, ":"))
			return parse_js(rest, span_starts(name, "Script:"));
	}
	if (!span_starts(name, "Lua::") && span_skip(&name, "Lua:")) {
		if (!span_skip(&name, "~"))
			span_skip(&name, "*");
		return parse_lua(name);
	}
	if (skip_perftools_prefix(&name))
		return parse_lua(name);
	return (struct name_parts){ .language = LANGUAGE_OTHER, .function = name };
}

void name_format(struct text *out, const struct name_parts *parts)
{
	bool is_js = parts->language == LANGUAGE_JS;
	struct span function =
		is_js && !parts->function.size ? span_of(ANONYMOUS) : parts->function;

	if (parts->language == LANGUAGE_OTHER) {
		demangle(out, function, DEMANGLE_FULL);
		return;
	}
	text_add(out, span_of(is_js ? "JS:" : "Lua:"));
	text_add(out, function);
	if (!parts->file.data)
		return;
	if (function.size)
		text_add(out, span_of(" "));
	text_add(out, parts->file);
	if (parts->column)
		text_printf(out, ":%" PRIu32 ":%" PRIu32, parts->line, parts->column);
	else
		text_printf(out, ":%" PRIu32, parts->line);
}

void name_fold(struct text *out, struct span name, bool keep_tiers)
{
	struct name_parts parts = { .language = LANGUAGE_OTHER, .function = name };

	if (!keep_tiers)
		parts = name_parse(name);
	name_format(out, &parts);
}

struct span name_js_script(struct span name)
{
	struct name_parts parts = name_parse(name);

	if (parts.language != LANGUAGE_JS || !parts.file.data)
		return span_of("");
	return span_between(parts.file.data - (parts.is_url ? strlen("file://") : 0),
			    parts.file.data + parts.file.size);
}

void name_source_path(struct text *out, const struct name_parts *parts)
{
	struct span rest = parts->file;
	uint64_t value;

	if (!parts->is_url) {
		text_add(out, rest);
		return;
	}
	while (rest.size && rest.data[0] != '?' && rest.data[0] != '#') {
		bool encoded = rest.size >= 3 && rest.data[0] == '%' &&
			       span_to_hex((struct span){ rest.data + 1, 2 }, &value) && value;
		char byte = encoded ? (char)value : rest.data[0];

		text_add(out, (struct span){ &byte, 1 });
		span_advance(&rest, encoded ? 3 : 1);
	}
}
