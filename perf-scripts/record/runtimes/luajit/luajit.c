#include "perf-scripts/record/runtimes/runtime.h"

const struct runtime_support luajit_support = {
	.id = RUNTIME_LUAJIT,
	.language = "Lua",
	.follower = "perfmap-luajit",
	.walker = "lua",
	.follower_option = "--alloc",
	.follows_without_bpf = true,
	.runs_in_forks = true,
	.follower_stack_dump = 16 * KIB,
	.without_stack_dump = "native stacks will end at LuaJIT's VM",
	/* Where the x86-64 interpreter keeps its state. */
	.registers = "bx,dx,bp,sp,ip,r14",
};
