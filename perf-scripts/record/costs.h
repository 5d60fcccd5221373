/* The user's perf options win, even those that will cost names. */
#ifndef PERFMAP_RECORD_COSTS_H
#define PERFMAP_RECORD_COSTS_H

#include "perf-scripts/record/settings.h"

/* `runtimes` is what the targets may hold. */
void warn_of_costs(const struct settings *settings, unsigned int runtimes);

#endif
