/*
 * Plain Lua. Its C frames unwind like any others. Each luaV_execute() among them is then replaced
 * by the run of Lua functions that it was interpreting, from perfmap-lua's file of stacks.
 */
#include "lib/symbolize/runtime.h"
#include "lib/map/journal.h"
#include "lib/symbolize/runtimes/lua/walked.h"
#include "lib/symbolize/runtimes/luajit/spelling.h"
#include "lib/symbolize/unwind/walked.h"

#include <inttypes.h>

/* A journal gets three ranges for each program that its process runs. */
#define RANGES_MAX 32

/* The first samples of a launched program come before its walker knows it. */
#define NOTABLE_PERCENT 5

enum role {
	ROLE_NONE,
	ROLE_INTERPRETER,
	ROLE_COLLECTOR
};

struct ranges {
	size_t count;
	struct range {
		uint64_t start, size;
		enum role role;
	} items[RANGES_MAX];
};

struct plain_lua {
	struct lua_walked walked;
	VEC(struct ranges *) journals;
	uint64_t in_interpreter, without_frames; /* samples */

	/* These are the current sample's. */
	const struct ranges *ranges;
	struct luastack stack;
	struct luastack_frame entries[LUASTACK_MAX_FRAMES];
	size_t next; /* of those */
	struct raw_stack joined;
};

extern const struct runtime lua_runtime;

/* The interpreter's helpers, in a build that has their symbols. */
static void classify(struct function *function)
{
	static const char *const helpers[] = { "luaV_", "luaH_", "luaD_", "luaF_", "luaT_" };

	for (size_t i = 0; function->kind == FUNCTION_NATIVE && i < ARRAY_SIZE(helpers); i++)
		function->runs_script |= span_starts(function->name, helpers[i]);
}

static void *open_lua(struct survey *survey, struct error *err)
{
	struct plain_lua *lua = calloc(1, sizeof(*lua));

	if (lua)
		lua_walked_open(&lua->walked, survey, "puc");
	else
		error_nomem(err);
	return lua;
}

static void close_lua(void *state)
{
	struct plain_lua *lua = state;

	vec_for_each(ranges, &lua->journals)
		free(*ranges);
	vec_deinit(&lua->journals);
	lua_walked_deinit(&lua->walked);
	free(lua);
}

static bool take_record(void *state, struct source *journal, const struct journal_record *record,
			struct error *err)
{
	struct plain_lua *lua = state;
	struct range range = { .role = span_is(record->kind, "lua-collector") ? ROLE_COLLECTOR
									      : ROLE_INTERPRETER };
	struct span fields = record->fields;
	struct ranges *ranges;

	if (!span_starts(record->kind, "lua-") ||
	    !span_to_hex(span_cut(&fields, '\t'), &range.start) ||
	    !span_to_hex(span_cut(&fields, '\t'), &range.size))
		return true;
	if (!journal->tables) {
		if (!vec_reserve(&lua->journals, lua->journals.count + 1) ||
		    !(journal->tables = calloc(1, sizeof(*ranges))))
			return error_nomem(err);
		lua->journals.items[lua->journals.count++] = journal->tables;
	}
	ranges = journal->tables;
	ranges->items[ranges->count++ % RANGES_MAX] = range;
	return true;
}

static enum role role_of(const struct ranges *ranges, const struct raw_frame *frame)
{
	for (size_t i = 0; i < MIN(ranges->count, RANGES_MAX); i++)
		if (frame->ip - ranges->items[i].start < ranges->items[i].size)
			return ranges->items[i].role;
	return ROLE_NONE;
}

static bool begin_sample(void *state, struct walk *walk)
{
	struct plain_lua *lua = state;
	uint64_t time = walk->sample->time;
	const struct source *journal;
	struct stackfile_query query;

	if (!lua->walked.has_stacks)
		return false;
	journal = target_source_of(walk->target, &lua_runtime);
	if (!journal)
		journal = target_journal(walk->sources, walk->target, &lua_runtime, &time);
	lua->ranges = journal ? journal->tables : NULL;
	if (!lua->ranges || !walk_stack_query(walk, &query) ||
	    !luastack_find(&lua->walked.stacks, &query, &lua->stack, lua->entries))
		lua->stack.count = 0;
	return lua->ranges;
}

/* Where on the C stack the coroutine of the next run ends, or 0 if no run is left. */
static uint64_t next_limit(const struct plain_lua *lua)
{
	for (size_t at = lua->next; at < lua->stack.count; at++)
		if (lua->entries[at].function == LUASTACK_CFRAME)
			return lua->stack.head.sp + lua->entries[at].place;
	return 0;
}

/* A C function that has no name in Lua is left to its native frame. */
static void add_run(struct plain_lua *lua, const struct walk *walk, const struct raw_frame *at)
{
	for (; lua->entries[lua->next].function != LUASTACK_CFRAME; lua->next++) {
		const struct luastack_frame entry = lua->entries[lua->next];
		const struct luastack_function *function =
			&lua->walked.stacks.functions.items[entry.function - 1];

		if (function->name.size || function->chunk.size)
			raw_stack_append(
				&lua->joined,
				raw_frame_of(lua_walked_frame(&lua->walked, walk, entry, 0), at->ip,
					     at->sp));
	}
	lua->next++;
}

/* What the innermost Lua function calls in the VM, such as a table's lookup, is its own work. */
static void drop_helpers(struct plain_lua *lua, const struct raw_frame *interpreter)
{
	struct raw_stack *out = &lua->joined;

	if (lua->next ||
	    !lua->walked.stacks.functions.items[lua->entries[0].function - 1].chunk.size)
		return;
	while (out->count && out->items[out->count - 1].binary == interpreter->binary &&
	       out->items[out->count - 1].fate == FATE_NO_SYMBOL)
		out->count--;
}

/*
 * Counts the unnamed frames by which the VM came to the interpreter at `index`, from its API or
 * from another interpreter. In a stripped build they would only part each Lua function from its
 * caller.
 */
static size_t count_plumbing(const struct plain_lua *lua, const struct raw_stack *frames,
			     size_t index)
{
	for (size_t at = index + 1; at < frames->count; at++) {
		const struct raw_frame *frame = &frames->items[at];

		if (role_of(lua->ranges, frame) ||
		    span_starts(frame->frame->function->name, "lua_"))
			return at - index - 1;
		if (frame->binary != frames->items[index].binary || frame->fate != FATE_NO_SYMBOL)
			break;
	}
	return 0;
}

/*
 * A coroutine that was resumed has more runs than luaV_execute() has frames, since a yield unwinds
 * the C stack. The rest of its runs go in where its part of that stack ends.
 */
static void join(void *state, struct walk *walk)
{
	struct plain_lua *lua = state;
	struct raw_stack *frames = walk->frames, *out = &lua->joined;
	uint64_t limit, floor = 0;
	bool is_in_interpreter = false;

	out->count = lua->next = 0;
	for (size_t i = 0; i < frames->count; i++) {
		const struct raw_frame *frame = &frames->items[i];
		const enum role role = role_of(lua->ranges, frame);

		for (; (limit = next_limit(lua)) && limit < frame->sp; floor = limit)
			add_run(lua, walk, frame);
		is_in_interpreter |= role == ROLE_INTERPRETER;
		if (role == ROLE_INTERPRETER && limit && lua->entries[lua->next].function &&
		    (!frame->sp || frame->sp > floor)) {
			drop_helpers(lua, frame);
			add_run(lua, walk, frame);
			floor = next_limit(lua) == limit ? floor : limit;
			i += count_plumbing(lua, frames, i);
			continue;
		}
		raw_stack_append(out, *frame);
		if (role == ROLE_COLLECTOR)
			raw_stack_append(out, raw_frame_of(walk->table->marks[MARK_GC], frame->ip,
							   frame->sp));
	}
	lua->in_interpreter += is_in_interpreter;
	lua->without_frames += is_in_interpreter && !lua->next;
	if (frames->end != STACK_WHOLE && next_limit(lua)) {
		while (next_limit(lua))
			add_run(lua, walk, &(struct raw_frame){ 0 });
		if (frames->end == STACK_DUMP_SHORT && !(lua->stack.flags & LUASTACK_CUT))
			frames->end = STACK_JOINED;
	} else if (lua->stack.count && lua->stack.flags & (LUASTACK_CUT | LUASTACK_TORN)) {
		raw_stack_append(out, raw_frame_of(walk->table->marks[MARK_CUT], 0, 0));
	}
	frames->count = out->count;
	memcpy(frames->items, out->items, out->count * sizeof(*out->items));
}

static void advise(const void *state, const struct walk *walk, struct text *out)
{
	const struct plain_lua *lua = state;

	if (lua->without_frames * 100 <= lua->in_interpreter * NOTABLE_PERCENT)
		return;
	text_printf(out,
		    "\n  %" PRIu64 " of %" PRIu64
		    " samples in Lua's interpreter have no Lua frames",
		    lua->without_frames, lua->in_interpreter);
	if (walk->survey->clock.fit != CLOCK_FIT_EXACT)
		text_printf(out, ": pairing needs perf record -k mono");
	else if (lua->walked.stacks.file.dropped)
		text_printf(out, ": the walker's reader fell behind, so record at a lower rate");
}

const struct runtime lua_runtime = {
	.name = "lua",
	.language = &lua_language,
	.journal_suffix = "puc.journal",
	.classify = classify,
	.open = open_lua,
	.close = close_lua,
	.take_record = take_record,
	.begin_sample = begin_sample,
	.join = join,
	.advise = advise,
};
