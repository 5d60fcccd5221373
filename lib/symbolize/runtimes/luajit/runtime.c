/* Gathers what is known of a recording's Lua, pairs samples with stacks, and tells how it went. */
#include "lib/symbolize/runtimes/luajit/state.h"

#include <inttypes.h>

#define WALKER "lua"
/* Lost callers are worth a line from this many stacks on, and from one in so many. */
#define FEW_STACKS 5
#define NOTABLE_ONE_IN 200
/* Every recording has a few, from the instants in which the VM changes its stack. */
#define NOTABLE_TORN_PERCENT 2

static void *open_lua(struct survey *survey, struct error *err)
{
	static const struct lua_cpu *const cpus[] = { &lua_x86_64, &lua_arm64 };
	struct lua *lua = calloc(1, sizeof(*lua));

	if (!lua) {
		error_nomem(err);
		return NULL;
	}
	lua->survey = survey;
	for (size_t i = 0; i < ARRAY_SIZE(cpus); i++)
		if (cpus[i]->arch == survey->arch)
			lua->cpu = cpus[i];
	lua_walked_open(&lua->walked, survey, WALKER);
	return lua;
}

static void close_lua(void *state)
{
	struct lua *lua = state;

	vec_for_each(journal, &lua->journals) {
		lua_journal_deinit(*journal);
		free(*journal);
	}
	vec_deinit(&lua->journals);
	lua_walked_deinit(&lua->walked);
	lua_health_deinit(&lua->health);
	u64map_deinit(&lua->numbers);
	text_deinit(&lua->name);
	text_deinit(&lua->file);
	free(lua);
}

static bool take_record(void *state, struct source *journal, const struct journal_record *record,
			struct error *err)
{
	struct lua *lua = state;

	if (!span_starts(record->kind, "lua-"))
		return true;
	if (!journal->tables) {
		if (!vec_reserve(&lua->journals, lua->journals.count + 1))
			return error_nomem(err);
		journal->tables = calloc(1, sizeof(struct lua_journal));
		if (!journal->tables)
			return error_nomem(err);
		lua->journals.items[lua->journals.count++] = journal->tables;
	}
	return lua_journal_take(journal->tables, record) || error_nomem(err);
}

/* Only LuaJIT has tiers to mark. Its map may have been merged with others. */
static bool owns(const struct source *source)
{
	for (uint32_t id = 0; id < timeline_count(source->timeline); id++) {
		struct span name = timeline_code(source->timeline, id)->name;

		if (span_starts(name, "Lua:~") || span_starts(name, "Lua:*"))
			return true;
	}
	return false;
}

/* Stacks are paired within microseconds, which no estimate of another clock reaches. */
static bool find_stack(struct lua *lua, const struct walk *walk)
{
	const struct perf_sample *sample = walk->sample;
	const struct arch *arch = lua->cpu->arch;
	const struct registers *regs = &walk->regs;
	struct stackfile_query query = {
		.time = sample->time,
		.tid = sample->tid,
		.follows_walk = sample->event->attr.type == PERF_TYPE_TRACEPOINT,
	};

	if (!lua->walked.has_stacks || lua->survey->clock.fit != CLOCK_FIT_EXACT)
		return false;
	if (register_known(regs, arch->ip))
		query.ip = regs->value[arch->ip];
	else if ((sample->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER)
		query.ip = sample->ip;
	if (register_known(regs, arch->sp))
		query.sp = regs->value[arch->sp];
	return luastack_find(&lua->walked.stacks, &query, &lua->sample.stack, lua->sample.frames);
}

/* A journal that is not logging names nothing, but the interpreter's shape still holds. */
static const struct source *find_journal(const struct walk *walk, uint64_t *time)
{
	const struct source *journal =
		target_journal(walk->sources, walk->target, &luajit_runtime, time);

	if (journal)
		return journal;
	*time = walk->sample->time;
	vec_for_each(source, &walk->target->sources) {
		if ((*source)->tables && (*source)->runtime == &luajit_runtime)
			return *source;
	}
	return NULL;
}

static void find_vm(struct lua *lua, const struct walk *walk)
{
	struct lua_sample *sample = &lua->sample;
	uint64_t time = walk->sample->time;
	const struct source *journal = find_journal(walk, &time);

	if (!journal || !journal->tables)
		return;
	sample->journal = journal->tables;
	sample->journal_time = source_time(journal, time);
	sample->interpreter = lua_journal_interpreter(sample->journal, sample->journal_time);
	sample->has_stack = sample->interpreter && find_stack(lua, walk);
}

/* It takes part in every sample, to tell of an interpreter that nothing describes. */
static bool begin_sample(void *state, struct walk *walk)
{
	struct lua *lua = state;

	lua->sample.interpreter = NULL;
	lua->sample.has_stack = false;
	lua->sample.native_count = 0;
	lua->sample.has_source = target_source_of(walk->target, &luajit_runtime);
	if (lua->cpu && lua->journals.count && !lua->survey->was_resolved)
		find_vm(lua, walk);
	return lua->cpu;
}

static enum runtime_step step(void *state, const struct walk *walk, const struct cfi_rule *rule,
			      struct registers *regs, bool interrupted)
{
	struct lua *lua = state;

	(void)rule;
	return (lua->sample.interpreter || lua->sample.has_source) &&
			       lua->cpu->step(lua, walk, regs, interrupted)
		       ? RUNTIME_LEFT
		       : RUNTIME_PASSES;
}

static bool measures_cpu(const struct perf_event *event)
{
	if (event->attr.type == PERF_TYPE_SOFTWARE)
		return event->attr.config <= PERF_COUNT_SW_TASK_CLOCK;
	return event->attr.type != PERF_TYPE_TRACEPOINT && event->attr.type != PERF_TYPE_BREAKPOINT;
}

static void join(void *state, struct walk *walk)
{
	struct lua *lua = state;
	const struct lua_sample *sample = &lua->sample;
	const struct perf_event *event = walk->sample->event;

	lua_join(lua, walk);
	if (lua_is_alloc_event(lua, event))
		walk->period = sample->has_stack
				       ? luastack_allocated(&lua->walked.stacks, &sample->stack)
				       : 0;
	else if (sample->has_stack && measures_cpu(event))
		lua_health_count(&lua->health, &lua->walked.stacks, &sample->stack, sample->frames);
}

static const char *event_name(const void *state, const struct perf_event *event)
{
	return lua_is_alloc_event(state, event) ? "lua-alloc" : NULL;
}

static void add_notes(const void *state, struct notes *notes)
{
	const struct lua *lua = state;

	lua_health_add_notes(&lua->health, &lua->walked.stacks, notes);
}

static void summarise_stacks(const struct lua *lua, struct text *out)
{
	const struct lua_totals *totals = &lua->totals;

	if (totals->unpaired)
		text_printf(out,
			    "\n  %" PRIu64 " of %" PRIu64
			    " samples in LuaJIT are unpaired, and have "
			    "only their innermost Lua function",
			    totals->unpaired, totals->in_vm);
	if (totals->unpaired && lua->survey->clock.fit != CLOCK_FIT_EXACT)
		text_printf(out, ": pairing needs perf record -k mono");
	else if (totals->unpaired && !lua->walked.stacks.file.finished)
		text_printf(out, ": perfmap-luajit did not finish");
	else if (totals->unpaired && !lua->walked.stacks.file.dropped)
		text_printf(out, ": the walker had not met their VM yet");
	if (lua->walked.stacks.file.dropped)
		text_printf(out,
			    "\n  the walker dropped %" PRIu64
			    " Lua stacks, since its reader fell behind"
			    "\n    record with a lower rate (-F 99, or -c for a tracepoint)",
			    lua->walked.stacks.file.dropped);
	if (totals->cut)
		text_printf(out,
			    "\n  %" PRIu64 " Lua stacks were too deep, and lack their outer frames",
			    totals->cut);
	if (totals->torn * 100 > totals->in_vm * NOTABLE_TORN_PERCENT)
		text_printf(out, "\n  %" PRIu64 " Lua stacks were changing, and could not be read",
			    totals->torn);
}

/* A fork may have had names from its parent's map. */
static void summarise_undescribed(const struct lua *lua, struct text *out)
{
	const struct target *target = lua->totals.undescribed;

	if (!target || target == lua->totals.described)
		return;
	text_printf(out,
		    "\n  process %" PRIu32
		    " runs Lua that no journal or map names"
		    "\n    record with perfmap-record, or while it runs: "
		    "perfmap-luajit %" PRIu32 " | perfmap-resolve --map - -i ORIGINAL",
		    target->process->pid, target->process->pid);
}

static bool has_map(const struct sources *sources)
{
	vec_for_each(source, &sources->all)
		if ((*source)->kind == SOURCE_MAP && (*source)->runtime == &luajit_runtime)
			return true;
	return false;
}

static void summarise_callers(const struct lua *lua, const struct walk *walk, struct text *out)
{
	const uint64_t lost = has_map(walk->sources) ? walk->totals.ends[STACK_LOST] : 0;
	const uint64_t stacks = lost + lua->totals.strayed;

	if (stacks < FEW_STACKS || stacks * NOTABLE_ONE_IN < walk->totals.samples)
		return;
	text_printf(out, "\n  %s\n    for whole stacks: perfmap-record --call-graph dwarf",
		    lost ? "a map does not tell how to unwind LuaJIT"
			 : "call chains end at LuaJIT, which keeps no frame pointer");
}

static void advise(const void *state, const struct walk *walk, struct text *out)
{
	const struct lua *lua = state;

	summarise_callers(lua, walk, out);
	if (lua->walked.has_stacks)
		summarise_stacks(lua, out);
	summarise_undescribed(lua, out);
	if (lua->totals.without_registers)
		text_printf(out,
			    "\n  %" PRIu64
			    " samples in LuaJIT's interpreter do not say which function ran"
			    "\n    record with: perf record --user-regs=bx,r14",
			    lua->totals.without_registers);
}

const struct runtime luajit_runtime = {
	.name = "luajit",
	.language = &lua_language,
	.journal_suffix = "lua.journal",
	.logging_command = "perfmap-luajit --follow",
	.classify = lua_classify,
	.open = open_lua,
	.close = close_lua,
	.take_record = take_record,
	.owns = owns,
	.begin_sample = begin_sample,
	.step = step,
	.join = join,
	.event_name = event_name,
	.advise = advise,
	.add_notes = add_notes,
};
