#include "lib/symbolize/runtimes/luajit/spelling.h"

const struct language lua_language = {
	.name = "Lua",
	.symbol_file = "lua.so",
	.anonymous = "",
	.turn_bytes = 4096,
	.relative_paths = true,
};

static struct name_parts parse_lua(struct span name)
{
	struct name_parts parts = { .language = &lua_language };
	struct span rest = name, first;
	uint32_t trace;

	if (name_drop_suffix(&rest, "]") && name_take_number(&rest, " [trace ", &trace))
		name = rest;
	parts.function = name;
	if (!name_take_number(&name, ":", &parts.line))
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

static bool parse(struct span name, struct name_parts *parts)
{
	if (!span_starts(name, "Lua::") && span_skip(&name, "Lua:")) {
		/* The marks of interpreted and of compiled code. */
		if (!span_skip(&name, "~"))
			span_skip(&name, "*");
	} else if (!skip_perftools_prefix(&name)) {
		return false;
	}
	*parts = parse_lua(name);
	return true;
}

const struct spelling luajit_spelling = { &lua_language, parse };
