/* Where LuaJIT plugs into resolving. */
#ifndef PERFMAP_RESOLVE_LUA_H
#define PERFMAP_RESOLVE_LUA_H

#include "perf-scripts/resolve/site.h"

struct lua;

/* The resolver's folder is known by now, but no journal has been read. NULL on failure. */
struct lua *lua_new(struct resolver *resolver, struct error *err);
void lua_free(struct lua *lua);

/* Each record of a journal but code, move and gone, in file order, on the recording's clock. */
bool lua_take_record(struct lua *lua, struct source *journal, const struct journal_record *record,
		     struct error *err);

/* Before each sample's frames are worked out. Samples come in file order, not in time order. */
void lua_begin_sample(struct lua *lua, const struct walk *walk);

/*
 * Called for the last of walk->frames while unwinding, before any other method. True if it was the
 * interpreter's or a trace's, and the registers are now its caller's. `interrupted` says that the
 * ip is no return address.
 */
bool lua_step(struct lua *lua, const struct walk *walk, struct registers *regs, bool interrupted);

/* Puts Lua functions into walk->frames, however those were found. The sample's ip follows. */
void lua_join(struct lua *lua, const struct walk *walk);

/* Adds to the summary what the user should know: lines that start with "\n  ". */
void lua_summarise(const struct lua *lua, struct text *out);

#endif
