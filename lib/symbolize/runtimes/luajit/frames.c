/* Turns Lua functions and lines into frames. */
#include "lib/symbolize/runtimes/luajit/state.h"

#include <inttypes.h>

#define INTERPRETED_PREFIX "Lua:~"
/* A key of lua->numbers has a pointer to the journal's code, and above that a trace. */
#define KEY_TRACE_SHIFT 48

static uint64_t key_of(uint64_t function, uint32_t trace)
{
	return function | (uint64_t)trace << KEY_TRACE_SHIFT;
}

/* `code` is needed only if the key is new. */
static void name_frame(struct lua *lua, const struct walk *walk, uint64_t key,
		       const struct code *code, uint32_t line, struct raw_frame *frame)
{
	const uint64_t *known = u64map_find(&lua->numbers, key);
	const struct function *function = known ? walk->table->functions.items[*known] : NULL;

	if (!function) {
		const struct name_parts parts = walk_parts_of(code);

		function = walk_function(walk, code->name, &parts);
		if (lua->name.failed || lua->file.failed ||
		    !u64map_set(&lua->numbers, key, function->id))
			survey_fail(lua->survey, NULL);
	}
	*frame = raw_frame_of(frame_table_at(walk->table, function, NULL, line), frame->ip,
			      frame->sp);
}

void lua_name_walked(struct lua *lua, const struct walk *walk, size_t index,
		     struct raw_frame *frame)
{
	const struct lua_sample *sample = &lua->sample;
	const struct luastack_frame *walked = &sample->frames[index];
	const bool shows_trace = lua->survey->options->keep_tiers && index < sample->stack.compiled;
	const uint32_t trace = shows_trace ? sample->stack.trace : 0;

	*frame = raw_frame_of(lua_walked_frame(&lua->walked, walk, *walked, trace), frame->ip,
			      frame->sp);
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
		    struct raw_frame *frame)
{
	const struct lua_sample *sample = &lua->sample;
	const struct site *site = pc ? site_at(walk, pc - 1) : NULL;
	const struct lua_table *lines;
	struct code code;

	if (!site || !site_runs(site, &lua_language) || !site->code || !site->code->bytecode)
		return false;
	if (!lua->survey->options->keep_tiers)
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

	if (!site_runs(site, &lua_language) || !site->code)
		return NULL;
	table = lua_journal_table(sample->journal, site->code_start, sample->journal_time);
	return table && table->trace ? table : NULL;
}

bool lua_name_native(struct lua *lua, const struct walk *walk, const struct lua_native *native,
		     struct raw_frame *frame)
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
	return raw_frame_runs(frame, &lua_language);
}
