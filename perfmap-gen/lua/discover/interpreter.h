/* Finds Lua's interpreter among the files that a process maps. It needs no symbols. */
#ifndef PERFMAP_LUA_DISCOVER_INTERPRETER_H
#define PERFMAP_LUA_DISCOVER_INTERPRETER_H

#include "lib/runtime/recognise.h"
#include "perfmap-gen/lua/discover/versions.h"

/* Addresses are the process's. */
struct interpreter {
	const struct version *version;
	struct code_range execute; /* luaV_execute() */
	/* The ways into the collector, luaC_step() and lua_gc(). Either is empty if it is not
	 * found. */
	struct code_range collector[2];
	struct code_range redis_bss; /* empty unless it is a Redis that has FUNCTION LOAD */
};

/* Fails with the code ENOENT if the process has no Lua, or none yet. */
bool interpreter_find(struct interpreter *out, struct recogniser *recogniser,
		      const struct process *process, struct error *err);

#endif
