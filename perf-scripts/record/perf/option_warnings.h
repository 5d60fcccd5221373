/* The user's perf options win, even those that will cost names. */
#ifndef PERFMAP_RECORD_OPTION_WARNINGS_H
#define PERFMAP_RECORD_OPTION_WARNINGS_H

#include "perf-scripts/record/runtimes/runtime.h"

void warn_of_options(const struct settings *settings, const struct targets *targets);

#endif
