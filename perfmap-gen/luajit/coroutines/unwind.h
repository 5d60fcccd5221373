/* Reads the Lua stack of a coroutine from outside, as the BPF walker does for a sample. */
#ifndef PERFMAP_LUAJIT_COROUTINES_UNWIND_H
#define PERFMAP_LUAJIT_COROUTINES_UNWIND_H

#include "lib/luastack/census.h"
#include "perfmap-gen/luajit/vm/model.h"
#include "perfmap-gen/luajit/vm/naming.h"

struct unwinder {
	struct heap heap;
	struct model *model;
	const struct c_functions *c_functions;
	struct census *census;
};

/* A frame of a Lua stack. `pc` is its next instruction, or 0 if that is not known. */
struct lua_position {
	uint64_t base;
	uint64_t pc;
};

/* Adds the frames from this one outwards to the census, and says whether every link held. */
bool unwind_coroutine(const struct unwinder *unwinder, uint64_t thread, struct lua_position at);

#endif
