#include "lib/luastack/names.h"

#include "lib/base/hash.h"

#include <inttypes.h>

#define MAX_SOURCE_SHOWN 60U
#define DIGEST_MASK 0xffffffU

/* At most `size` bytes, less any part of a UTF-8 character. */
static size_t whole_characters(struct span text, size_t size)
{
	if (text.size <= size)
		return text.size;
	while (size && ((unsigned char)text.data[size] & 0xc0) == 0x80)
		size--;
	return size;
}

/* Code that was loaded from a string, and not given a name, has all of its source for one. */
static void add_file(struct text *out, struct span chunk, bool with_digest)
{
	struct span rest = chunk, line;

	if (span_skip(&rest, "@") || span_skip(&rest, "=")) {
		text_add(out, rest);
		return;
	}
	/* Older builds name stripped bytecode after its own bytes; newer ones call it this. */
	if (span_starts(chunk, "\033LJ")) {
		text_add(out, span_of("?"));
		return;
	}
	line = span_cut(&rest, '\n');
	if (line.size == chunk.size && line.size <= MAX_SOURCE_SHOWN) {
		text_add(out, line);
		return;
	}
	while (!span_trim(line).size && rest.size)
		line = span_cut(&rest, '\n');
	line = span_trim(line);
	line.size = whole_characters(line, MAX_SOURCE_SHOWN);
	text_printf(out, "[string \"%.*s...\"", SPAN_ARGS(line));
	if (with_digest)
		text_printf(out, " %06" PRIx64, hash_bytes(chunk) & DIGEST_MASK);
	text_add(out, span_of("]"));
}

void lua_add_file(struct text *out, struct span chunk)
{
	add_file(out, chunk, false);
}

void lua_add_safe_chunk(struct text *out, struct span chunk)
{
	if (!chunk.size)
		return;
	text_add(out, span_of("="));
	add_file(out, chunk, true);
}

void lua_add_name(struct text *out, const struct lua_function *function, uint32_t trace)
{
	const bool is_builtin = !function->chunk.size && function->name.size;

	text_add(out, span_of(is_builtin ? "Lua:" : trace ? "Lua:*" : "Lua:~"));
	text_add(out, function->name);
	if (is_builtin)
		return;
	if (function->name.size)
		text_add(out, span_of(" "));
	lua_add_file(out, function->chunk);
	text_printf(out, ":%" PRIu32, function->first_line);
	if (trace)
		text_printf(out, " [trace %" PRIu32 "]", trace);
}

struct code lua_code(const struct lua_function *function, uint32_t trace, struct text *name,
		     struct text *file)
{
	struct code code = { .bytecode = !trace };

	text_truncate(name, 0);
	text_truncate(file, 0);
	lua_add_name(name, function, trace);
	code.name = text_span(name);
	if (function->chunk.size) {
		lua_add_file(file, function->chunk);
		code.function = function->name;
		code.file = text_span(file);
		code.line = function->first_line;
	}
	return code;
}
