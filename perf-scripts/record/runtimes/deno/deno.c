/* Deno runs V8, but exports neither its interface nor the description of its objects. */
#include "perf-scripts/record/runtimes/runtime.h"

const struct runtime_support deno_support = {
	.id = RUNTIME_DENO,
	.language = "JS",
	.advice = "its perf map is used if it was started with --v8-flags=--perf-basic-prof",
};
