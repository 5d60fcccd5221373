/*
 * A workload says which function it is in by writing here. The marker lies on the C stack, so perf
 * copies it with each sample, and a test can judge a stack by something that perfmap had no part
 * in.
 */
#ifndef PERFMAP_TESTS_LUA_MARKER_H
#define PERFMAP_TESTS_LUA_MARKER_H

#include <stdint.h>

#define MARKER_MAGIC 0x72656b72616d6d70ULL
#define MARKER_LIMIT 10000

struct marker {
	uint64_t magic;
	int64_t function;
};

#endif
