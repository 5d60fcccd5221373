/* What the files of this folder share. */
#ifndef PERFMAP_SYMBOLIZE_RUNTIMES_LUAJIT_STATE_H
#define PERFMAP_SYMBOLIZE_RUNTIMES_LUAJIT_STATE_H

#include "lib/symbolize/runtimes/lua/walked.h"
#include "lib/symbolize/runtimes/luajit/health.h"
#include "lib/symbolize/runtimes/luajit/journal.h"
#include "lib/symbolize/runtimes/luajit/spelling.h"
#include "lib/symbolize/unwind/site.h"

extern const struct runtime luajit_runtime;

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
	bool has_source; /* its process has a journal or a map of LuaJIT's */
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
	uint64_t strayed;	    /* call chains that were cut where the kernel lost its way */
	uint64_t without_registers; /* samples in the interpreter that cannot be named */
	const struct target *undescribed; /* one that interprets Lua, and has no source for it */
	const struct target *described;	  /* the last whose interpreter a map has named */
};

struct lua;

/* What depends on the CPU. Each has a folder here, and a line in runtime.c. */
struct lua_cpu {
	const struct arch *arch;
	unsigned int pc; /* the register in which the interpreter keeps its next bytecode */
	/* True if the last of walk->frames was the VM's, and the registers are now its caller's. */
	bool (*step)(struct lua *lua, const struct walk *walk, struct registers *regs,
		     bool interrupted);
	/* Without a journal: makes each frame of the VM into its innermost function, by a map. */
	void (*name_by_map)(struct lua *lua, const struct walk *walk);
};

extern const struct lua_cpu lua_x86_64, lua_arm64;

struct lua {
	struct survey *survey;
	const struct lua_cpu *cpu; /* NULL if the recording's is not served */
	VEC(struct lua_journal *) journals;
	struct lua_walked walked;
	struct u64map numbers; /* the ids of the functions that we have added */
	struct text name, file;
	struct lua_health health;
	struct lua_totals totals;
	struct lua_sample sample;
	struct raw_stack joined;
};

/* Whether the event is perfmap-record --alloc's, so that the stacks give its periods. */
static inline bool lua_is_alloc_event(const struct lua *lua, const struct perf_event *event)
{
	return lua->walked.stacks.bursts.count && event->attr.type == PERF_TYPE_BREAKPOINT;
}

/* Whether this frame of the sample is the first to be in a trace. */
bool lua_is_trace(const struct lua_sample *sample, const struct raw_frame *frame);

/* The table of the trace that holds `ip`, by the journal; NULL if it has none. */
const struct lua_table *lua_trace_table(const struct lua_sample *sample, const struct walk *walk,
					uint64_t ip);

/* Makes a frame into the one at this index of the walker's stack. */
void lua_name_walked(struct lua *lua, const struct walk *walk, size_t index,
		     struct raw_frame *frame);
/* Without the walker: into the innermost function that this frame of the VM runs, if that shows. */
bool lua_name_native(struct lua *lua, const struct walk *walk, const struct lua_native *native,
		     struct raw_frame *frame);
/* A subroutine such as `%` is the Lua function's own work, unless it has a symbol to show. */
void lua_drop_subroutine(struct raw_stack *frames, const struct lua_native *subroutine);

/* Marks the collector and the compiler, by their symbols, and installed libraries. */
void lua_classify(struct function *function);

/* Puts Lua functions into walk->frames, however those were found. */
void lua_join(struct lua *lua, const struct walk *walk);

#endif
