/* Turns Lua functions and lines into addresses in the generated symbol file. */
#include "perf-scripts/resolve/lua_state.h"
#include "perf-scripts/resolve/resolver.h"

#include <inttypes.h>

#define CUT_NAME "Lua:[outer frames cut]"
#define INTERPRETED_PREFIX "Lua:~"
/* Keys of lua->numbers. The walker's functions are numbered, and a journal's have a pointer. */
#define CUT_KEY 0
#define KEY_TRACE_SHIFT 48

static uint64_t key_of(uint64_t function, uint32_t trace)
{
	return function | (uint64_t)trace << KEY_TRACE_SHIFT;
}

/* `code` is needed only if the key is new. */
static void name_frame(struct lua *lua, const struct walk *walk, uint64_t key,
		       const struct code *code, uint32_t line, struct frame *frame)
{
	struct resolver *resolver = lua->resolver;
	const uint64_t *known = u64map_find(&lua->numbers, key);
	struct function function = { LANGUAGE_LUA, known ? (uint32_t)*known : 0, false };
	struct error err;

	if (!known && !catalog_add(&resolver->catalog, code, target_home(resolver, walk->target),
				   &function, &err)) {
		resolver_fail(resolver, &err);
		return;
	}
	if (!known && function.language == LANGUAGE_LUA &&
	    (lua->name.failed || lua->file.failed ||
	     !u64map_set(&lua->numbers, key, function.number)))
		resolver_fail(resolver, NULL);
	frame->address = catalog_address(&resolver->catalog, function, NULL, line);
	frame->binary = NULL;
	frame->fate = (enum fate)function.language;
}

static struct code spell_walked(struct lua *lua, uint32_t number, uint32_t trace)
{
	const struct luastack_function *function = &lua->stacks.functions.items[number - 1];
	const struct luajit_function parts = { function->name, function->chunk,
					       function->first_line };

	return luajit_code(&parts, trace, &lua->name, &lua->file);
}

void lua_name_walked(struct lua *lua, const struct walk *walk, size_t index, struct frame *frame)
{
	const struct lua_sample *sample = &lua->sample;
	const struct luastack_frame *walked = &sample->frames[index];
	const bool shows_trace =
		lua->resolver->catalog.keep_tiers && index < sample->stack.compiled;
	const uint32_t trace = shows_trace ? sample->stack.trace : 0;
	const uint64_t key = key_of(walked->function, trace);
	struct code code = { 0 };

	if (!u64map_find(&lua->numbers, key))
		code = spell_walked(lua, walked->function, trace);
	name_frame(lua, walk, key, &code, walked->place, frame);
}

void lua_name_cut(struct lua *lua, const struct walk *walk, struct frame *frame)
{
	name_frame(lua, walk, CUT_KEY, &(struct code){ .name = span_of(CUT_NAME) }, 0, frame);
}

/* The journal spells each function as it is interpreted. */
static struct code in_trace(struct lua *lua, struct code code, uint32_t trace)
{
	struct span rest = code.name;

	if (!trace || !span_skip(&rest, INTERPRETED_PREFIX))
		return code;
	text_truncate(&lua->name, 0);
	text_printf(&lua->name, "Lua:*%.*s [trace %" PRIu32 "]", SPAN_ARGS(rest), trace);
	code.name = text_span(&lua->name);
	return code;
}

/* A pc points past the instruction that runs. */
static bool name_pc(struct lua *lua, const struct walk *walk, uint64_t pc, uint32_t trace,
		    struct frame *frame)
{
	const struct lua_sample *sample = &lua->sample;
	const struct site *site = pc ? site_at(walk, pc - 1) : NULL;
	const struct lua_table *lines;
	struct code code;

	if (!site || site->fate != FATE_LUA || !site->code || !site->code->bytecode)
		return false;
	if (!lua->resolver->catalog.keep_tiers)
		trace = 0;
	code = in_trace(lua, *site->code, trace);
	lines = lua_journal_table(sample->journal, site->code_start, sample->journal_time);
	name_frame(lua, walk, key_of((uintptr_t)site->code, trace), &code,
		   (uint32_t)lua_journal_value(sample->journal, lines, pc - site->code_start),
		   frame);
	return true;
}

const struct lua_table *lua_trace_table(const struct lua_sample *sample, const struct walk *walk,
					uint64_t ip)
{
	const struct site *site = site_at(walk, ip);
	const struct lua_table *table;

	if (site->fate != FATE_LUA || !site->code)
		return NULL;
	table = lua_journal_table(sample->journal, site->code_start, sample->journal_time);
	return table && table->trace ? table : NULL;
}

bool lua_name_native(struct lua *lua, const struct walk *walk, const struct lua_native *native,
		     struct frame *frame)
{
	const struct lua_sample *sample = &lua->sample;
	const struct lua_table *table;

	if (native->role != LUA_TRACE)
		return native->role == LUA_INTERPRETER && name_pc(lua, walk, native->pc, 0, frame);
	table = lua_trace_table(sample, walk, frame->ip);
	if (table)
		name_pc(lua, walk,
			lua_journal_value(sample->journal, table, frame->ip - table->start),
			table->trace, frame);
	return frame->fate == FATE_LUA;
}
