#include "lib/symbolize/view.h"
#include "lib/symbolize/frame_table.h"
#include "tests/unit/unit.h"

#define DEPTH_MAX 16
#define APP "JS:app /srv/app.js:1:1"
#define MORE "JS:more /srv/app.js:9:1"
#define PACKAGE "JS:pad /srv/node_modules/pad/index.js:1:1"
#define TIMERS "JS:processTimers node:internal/timers:1:1"
#define SCAVENGE "v8::internal::Scavenger::Process"

struct view_case {
	const char *all, *script, *app; /* each root first */
	enum activity activity;
};

static const struct view_case cases[] = {
	{ "main;" TIMERS ";" APP ";" PACKAGE ";memcpy", TIMERS ";" APP ";" PACKAGE, APP,
	  ACTIVITY_CALLED },
	{ "main;" APP ";Builtins_LoadIC", APP, APP, ACTIVITY_SCRIPT },
	{ "main;" APP ";write;vfs_write_[k]", APP, APP, ACTIVITY_KERNEL },
	{ "main;" TIMERS ";" PACKAGE, TIMERS ";" PACKAGE, PACKAGE, ACTIVITY_SCRIPT },
	{ "main;epoll_wait;[libc.so.6];schedule_[k]", "epoll_wait", "epoll_wait", ACTIVITY_KERNEL },
	{ "kthread_[k];schedule_[k]", "schedule_[k]", "schedule_[k]", ACTIVITY_KERNEL },
	{ "main;inflate", "inflate", "inflate", ACTIVITY_NATIVE },
	{ APP ";" PACKAGE ";" SCAVENGE ";mmap;do_mmap_[k]", APP ";" PACKAGE ";[GC]", APP ";[GC]",
	  ACTIVITY_GC },
	{ "start_thread;v8::internal::compiler::Typer::Run", "[JIT compiler]", "[JIT compiler]",
	  ACTIVITY_COMPILER },
	{ APP ";[GC];" MORE, APP ";" MORE, APP ";" MORE, ACTIVITY_SCRIPT },
	{ APP ";[await];" PACKAGE ";[await];" MORE, APP ";[await];" PACKAGE ";[await];" MORE,
	  APP ";[await];" MORE, ACTIVITY_SCRIPT },
	{ APP ";[await];" PACKAGE, APP ";[await];" PACKAGE, APP, ACTIVITY_SCRIPT },
	{ "[outer frames cut];qsort;" APP, "[outer frames cut];" APP, "[outer frames cut];" APP,
	  ACTIVITY_SCRIPT },
	{ "Lua:pcall;Lua:check quota.lua:3;Lua:string.gsub;match", "Lua:check quota.lua:3",
	  "Lua:check quota.lua:3", ACTIVITY_CALLED },
};

static size_t parse(struct frame_table *table, const char *folded, struct stack_entry *entries)
{
	size_t count = 0;

	for (struct span rest = span_of(folded); rest.size; count++) {
		memmove(entries + 1, entries, count * sizeof(*entries));
		entries[0] =
			(struct stack_entry){ frame_table_parse(table, span_cut(&rest, ';')), 0 };
	}
	return count;
}

static void check_view(struct frame_table *table, const char *all, enum view view,
		       const char *expected)
{
	CLEANUP(text_deinit) struct text folded = { 0 };
	struct stack_entry entries[DEPTH_MAX];
	size_t count = stack_narrow(entries, parse(table, all, entries), view, table->marks);

	while (count--)
		text_printf(&folded, "%s%s", entries[count].frame->function->name.data,
			    count ? ";" : "");
	CHECK_TEXT(text_span(&folded), expected);
}

static void each_view_keeps_its_frames(void)
{
	CLEANUP(frame_table_deinit) struct frame_table table;
	struct stack_entry entries[DEPTH_MAX];
	struct error err;

	REQUIRE(frame_table_init(&table, &err));
	for (const struct view_case *each = cases; each < cases + ARRAY_SIZE(cases); each++) {
		check_view(&table, each->all, VIEW_ALL, each->all);
		check_view(&table, each->all, VIEW_SCRIPT, each->script);
		check_view(&table, each->all, VIEW_APP, each->app);
		check_view(&table, each->script, VIEW_APP, each->app);
		CHECK_EQUAL(stack_activity(entries, parse(&table, each->all, entries)),
			    each->activity);
	}
}

int main(void)
{
	RUN(each_view_keeps_its_frames);
	return unit_finish();
}
