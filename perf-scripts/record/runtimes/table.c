#include "perf-scripts/record/runtimes/runtime.h"

#define RUNTIME_TABLE(X)  \
	X(node_support)   \
	X(luajit_support) \
	X(lua_support)    \
	X(bun_support)    \
	X(deno_support)

#define DECLARE(name) extern const struct runtime_support name;
#define POINT_AT(name) &(name),

RUNTIME_TABLE(DECLARE)

const struct runtime_support *const runtimes[MOST_RUNTIMES + 1] = { RUNTIME_TABLE(POINT_AT) };
