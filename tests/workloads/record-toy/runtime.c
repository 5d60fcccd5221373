/* All that perfmap-record has to be told of a new runtime, apart from a line in each table. */
#include "perf-scripts/record/runtimes/runtime.h"

const struct runtime_support toy_support = {
	.id = 1 << 7,
	.language = "Toy",
	.follower = "perfmap-toy",
	.walker = "toy",
	.follower_stack_dump = 4 * KIB,
};
