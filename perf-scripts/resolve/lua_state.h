/* What the lua*.c files share. */
#ifndef PERFMAP_RESOLVE_LUA_STATE_H
#define PERFMAP_RESOLVE_LUA_STATE_H

#include "lib/luastack/reader.h"
#include "perf-scripts/resolve/lua.h"
#include "perf-scripts/resolve/lua_journal.h"

enum lua_role {
	LUA_INTERPRETER,
	LUA_TRACE,
	LUA_SUBROUTINE, /* a leaf inside the interpreter's code, called by one of the two */
	LUA_PASSAGE,	/* it has a C frame, but no register tells its function */
};

/* A native frame that is the VM's. */
struct lua_native {
	size_t index; /* in the walk's frames */
	enum lua_role role;
	uint64_t cframe; /* its address, or 0 if it is not known */
	uint64_t pc;	 /* the interpreter's register, or 0 */
};

#define LUA_MAX_NATIVES 1024

struct lua_sample {
	const struct luajit_interpreter *interpreter; /* NULL if no journal tells of one */
	struct lua_journal *journal;
	uint64_t journal_time;
	bool has_stack;
	struct luastack stack;
	struct luastack_frame frames[LUASTACK_MAX_FRAMES];
	size_t native_count;
	struct lua_native natives[LUA_MAX_NATIVES]; /* innermost first */
};

struct lua_totals {
	uint64_t in_vm; /* samples that have a frame of the VM */
	uint64_t unpaired;
	uint64_t cut;
	uint64_t torn;
	uint64_t without_registers;	  /* samples in the interpreter that cannot be named */
	const struct target *undescribed; /* one that interprets Lua, and has no source for it */
};

struct lua {
	struct resolver *resolver;
	VEC(struct lua_journal *) journals;
	struct luastack_reader stacks;
	bool has_stacks;
	struct u64map numbers; /* in the catalog, of the functions that we have added */
	struct text name, file;
	struct lua_totals totals;
	struct lua_sample sample;
	struct frames joined;
};

/* Whether this frame of the sample is the first to be in a trace. */
bool lua_is_trace(const struct lua_sample *sample, const struct frame *frame);

/* The table of the trace that holds `ip`, by the journal; NULL if it has none. */
const struct lua_table *lua_trace_table(const struct lua_sample *sample, const struct walk *walk,
					uint64_t ip);

/* Makes a frame into the one at this index of the walker's stack. */
void lua_name_walked(struct lua *lua, const struct walk *walk, size_t index, struct frame *frame);
void lua_name_cut(struct lua *lua, const struct walk *walk, struct frame *frame);
/* Without the walker: into the innermost function that this frame of the VM runs, if that shows. */
bool lua_name_native(struct lua *lua, const struct walk *walk, const struct lua_native *native,
		     struct frame *frame);
/* A subroutine such as `%` is the Lua function's own work, unless it has a symbol to show. */
void lua_drop_subroutine(struct frames *frames, const struct lua_native *subroutine);

/* Without even a journal: whether the frame at native->index is the interpreter's, and its role. */
bool lua_place_by_map(const struct walk *walk, const struct registers *regs, bool interrupted,
		      struct lua_native *native);
/* Then makes each such frame into its innermost function, by a map of bytecode. */
void lua_name_by_map(struct lua *lua, const struct walk *walk);

#endif
