#include "perf-scripts/record/runtimes/runtime.h"

#define RUNTIME(name) extern const struct runtime_support name;
#include "perf-scripts/record/runtimes/table.def"
#undef RUNTIME

const struct runtime_support *const runtimes[MOST_RUNTIMES + 1] = {
#define RUNTIME(name) &(name),
#include "perf-scripts/record/runtimes/table.def"
};
