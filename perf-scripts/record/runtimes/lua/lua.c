/* Plain Lua, 5.1 to 5.4. It compiles no machine code, so only its walker can give names. */
#include "perf-scripts/record/runtimes/runtime.h"

const struct runtime_support lua_support = {
	.id = RUNTIME_LUA,
	.language = "Lua",
	.follower = "perfmap-lua",
	.walker = "puc",
	.shows_stacks = true,
	.runs_in_forks = true,
	.follower_stack_dump = 16 * KIB,
};
