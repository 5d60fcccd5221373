/* Bun runs JavaScriptCore, which we cannot read. */
#include "perf-scripts/record/runtimes/runtime.h"

const struct runtime_support bun_support = {
	.id = RUNTIME_BUN,
	.language = "JS",
	.advice = "a perf map or a jitdump is used if it writes one",
};
