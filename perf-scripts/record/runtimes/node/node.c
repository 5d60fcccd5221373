#include "perf-scripts/record/runtimes/node/agents.h"
#include "perf-scripts/record/runtimes/node/preload.h"

static const struct agent_operations agent = {
	.variable = PRELOAD_VARIABLE,
	.offer = preload_offer,
	.withdraw = preload_withdraw,
	.start = agents_start,
	.add = agents_add,
	.work = agents_work,
	.finish = agents_finish,
	.describe = agents_describe,
};

const struct runtime_support node_support = {
	.id = RUNTIME_NODE,
	.language = "JS",
	.follower = "perfmap-v8",
	.walker = "v8",
	.follower_option = "--no-await",
	.agent = &agent,
	/* The walker goes on where the dump ends. */
	.follower_stack_dump = 512,
	/* libuv's poll loop alone keeps 15 KiB of events on the stack, under every JS frame. */
	.agent_stack_dump = 32 * KIB,
	.without_stack_dump = "interpreted JS will have no names",
};
