/* The notes on a recording's LuaJIT: the states of its VMs, and how their JIT compilers fared. */
#ifndef PERFMAP_SYMBOLIZE_RUNTIMES_LUAJIT_HEALTH_H
#define PERFMAP_SYMBOLIZE_RUNTIMES_LUAJIT_HEALTH_H

#include "lib/luastack/reader.h"
#include "lib/symbolize/notes.h"

/* The samples in which a function's own code ran. */
struct lua_tiers {
	uint64_t interpreted;
	uint64_t compiled;
};

/* All zeroes at first. */
struct lua_health {
	uint64_t states[LUASTACK_STATES];
	VEC(struct lua_tiers) functions; /* by their numbers in the file of stacks */
};

void lua_health_deinit(struct lua_health *health);

void lua_health_count(struct lua_health *health, const struct luastack_reader *stacks,
		      const struct luastack *stack, const struct luastack_frame *frames);

void lua_health_add_notes(const struct lua_health *health, const struct luastack_reader *stacks,
			  struct notes *notes);

#endif
