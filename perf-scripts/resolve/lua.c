/* Gathers what is known of a recording's Lua, pairs samples with stacks, and tells how it went. */
#include "perf-scripts/resolve/lua_state.h"
#include "perf-scripts/resolve/resolver.h"

#include <inttypes.h>

#define STACKS_NAME "/lua-stacks"
/* Every recording has a few, from the instants in which the VM changes its stack. */
#define NOTABLE_TORN_PERCENT 2

/* A file that cannot be used costs the callers, and nothing else. */
static void open_stacks(struct lua *lua)
{
	struct resolver *resolver = lua->resolver;
	AUTO_CLOSE int fd = -1;
	struct error err;

	if (resolver->folder_fd >= 0 && !resolver->was_resolved)
		fd = open_regular(resolver->folder_fd, STACKS_NAME, &err);
	if (fd < 0)
		return;
	lua->has_stacks = luastack_reader_open(&lua->stacks, fd, &err);
	if (lua->has_stacks && !lua->stacks.damage.text[0])
		return;
	if (lua->has_stacks)
		err = lua->stacks.damage;
	error_prefix(&err, "%s" STACKS_NAME, resolver->folder);
	cli_report_warning(&err);
	resolver->partial = true;
}

struct lua *lua_new(struct resolver *resolver, struct error *err)
{
	struct lua *lua = calloc(1, sizeof(*lua));

	if (!lua) {
		error_nomem(err);
		return NULL;
	}
	lua->resolver = resolver;
	open_stacks(lua);
	return lua;
}

void lua_free(struct lua *lua)
{
	if (!lua)
		return;
	vec_for_each(journal, &lua->journals) {
		lua_journal_deinit(*journal);
		free(*journal);
	}
	vec_deinit(&lua->journals);
	luastack_reader_deinit(&lua->stacks);
	u64map_deinit(&lua->numbers);
	text_deinit(&lua->name);
	text_deinit(&lua->file);
	free(lua);
}

bool lua_take_record(struct lua *lua, struct source *journal, const struct journal_record *record,
		     struct error *err)
{
	if (!span_starts(record->kind, "lua-"))
		return true;
	if (!journal->lua) {
		if (!vec_reserve(&lua->journals, lua->journals.count + 1))
			return error_nomem(err);
		journal->lua = calloc(1, sizeof(struct lua_journal));
		if (!journal->lua)
			return error_nomem(err);
		lua->journals.items[lua->journals.count++] = journal->lua;
	}
	return lua_journal_take(journal->lua, record) || error_nomem(err);
}

/* Stacks are paired within microseconds, which no estimate of another clock reaches. */
static bool find_stack(struct lua *lua, const struct walk *walk)
{
	const struct perf_sample *sample = walk->sample;
	const struct registers *regs = &walk->regs;
	struct luastack_query query = {
		.time = sample->time,
		.tid = sample->tid,
		.follows_walk = sample->event->attr.type == PERF_TYPE_TRACEPOINT,
	};

	if (!lua->has_stacks || lua->resolver->clock.fit != CLOCK_FIT_EXACT)
		return false;
	if (register_known(regs, REG_IP))
		query.ip = regs->value[REG_IP];
	else if ((sample->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER)
		query.ip = sample->ip;
	if (register_known(regs, REG_SP))
		query.sp = regs->value[REG_SP];
	return luastack_find(&lua->stacks, &query, &lua->sample.stack, lua->sample.frames);
}

/* A journal that is not logging names nothing, but the interpreter's shape still holds. */
static const struct source *find_journal(const struct lua *lua, const struct walk *walk,
					 uint64_t *time)
{
	const struct source *journal = target_journal(lua->resolver, walk->target, "luajit", time);

	if (journal)
		return journal;
	*time = walk->sample->time;
	vec_for_each(source, &walk->target->sources) {
		if ((*source)->lua)
			return *source;
	}
	return NULL;
}

void lua_begin_sample(struct lua *lua, const struct walk *walk)
{
	struct lua_sample *sample = &lua->sample;
	const struct source *journal;
	uint64_t time = walk->sample->time;

	sample->interpreter = NULL;
	sample->native_count = 0;
	if (!lua->journals.count || lua->resolver->was_resolved)
		return;
	journal = find_journal(lua, walk, &time);
	if (!journal || !journal->lua)
		return;
	sample->journal = journal->lua;
	sample->journal_time = source_time(journal, time);
	sample->interpreter = lua_journal_interpreter(sample->journal, sample->journal_time);
	sample->has_stack = sample->interpreter && find_stack(lua, walk);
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
	if (totals->unpaired && lua->resolver->clock.fit != CLOCK_FIT_EXACT)
		text_printf(out, ": pairing needs perf record -k mono");
	else if (totals->unpaired && !lua->stacks.finished)
		text_printf(out, ": perfmap-luajit did not finish");
	else if (totals->unpaired && !lua->stacks.dropped)
		text_printf(out, ": the walker had not met their VM yet");
	if (lua->stacks.dropped)
		text_printf(out,
			    "\n  the walker dropped %" PRIu64
			    " Lua stacks, since its reader fell behind"
			    "\n    record with a lower rate (-F 99, or -c for a tracepoint)",
			    lua->stacks.dropped);
	if (totals->cut)
		text_printf(out,
			    "\n  %" PRIu64 " Lua stacks were too deep, and lack their outer frames",
			    totals->cut);
	if (totals->torn * 100 > totals->in_vm * NOTABLE_TORN_PERCENT)
		text_printf(out, "\n  %" PRIu64 " Lua stacks were changing, and could not be read",
			    totals->torn);
}

/* A fork may have had names from its parent's map. */
static void summarise_undescribed(const struct target *target, struct text *out)
{
	if (!target || target->fates[FATE_LUA])
		return;
	text_printf(out,
		    "\n  process %" PRIu32
		    " runs Lua that no journal or map names"
		    "\n    record with perfmap-record, or while it runs: "
		    "perfmap-luajit %" PRIu32 " | perfmap-resolve --map - -i ORIGINAL",
		    target->process->pid, target->process->pid);
}

void lua_summarise(const struct lua *lua, struct text *out)
{
	if (lua->has_stacks)
		summarise_stacks(lua, out);
	summarise_undescribed(lua->totals.undescribed, out);
	if (lua->totals.without_registers)
		text_printf(out,
			    "\n  %" PRIu64
			    " samples in LuaJIT's interpreter do not say which function ran"
			    "\n    record with: perf record --user-regs=bx,r14",
			    lua->totals.without_registers);
}
