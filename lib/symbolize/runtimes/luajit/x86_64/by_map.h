/* Names the interpreter's frames from a plain map of bytecode, such as memprof's. */
#ifndef PERFMAP_SYMBOLIZE_RUNTIMES_LUAJIT_X86_64_BY_MAP_H
#define PERFMAP_SYMBOLIZE_RUNTIMES_LUAJIT_X86_64_BY_MAP_H

#include "lib/symbolize/runtimes/luajit/state.h"

/* Whether the frame at native->index is the interpreter's, and its role. */
bool lua_place_by_map(const struct walk *walk, const struct registers *regs, bool interrupted,
		      struct lua_native *native);

/* Then makes each such frame into its innermost function. */
void lua_name_by_map(struct lua *lua, const struct walk *walk);

#endif
