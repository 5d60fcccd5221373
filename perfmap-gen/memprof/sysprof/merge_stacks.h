/*
 * Makes one stack of a sample's two. Each frame of the interpreter on the host's stack stands for a
 * run of Lua frames, which ends at the C function or built-in that it called:
 *
 *	host	main  lua_pcall  lj_BC_FUNCC  each_row  lua_call  lj_BC_TGETS  lj_tab_get
 *	Lua	                 a  b         each_row            c
 *	merged	main  lua_pcall  a  b         each_row  lua_call  c            lj_tab_get
 *
 * The host's stack lacks its innermost frames, and may be empty. The Lua stack lacks its outermost
 * ones when a coroutine is running.
 */
#ifndef PERFMAP_MEMPROF_SYSPROF_MERGE_STACKS_H
#define PERFMAP_MEMPROF_SYSPROF_MERGE_STACKS_H

#include "perfmap-gen/memprof/symbols/c_functions.h"
#include "perfmap-gen/memprof/sysprof/stacks.h"

/* Adds each of the stacks of stacks_add_sample() to `merged`, with `lua_only` less its host frames.
 */
bool merge_stacks(const struct stacks *apart, const struct sites *sites,
		  const struct functions *functions, bool lua_only, struct stacks *merged,
		  struct error *err);

#endif
