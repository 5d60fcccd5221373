/* Tells the user how much was named, why the rest was not, and what to type next. */
#ifndef PERFMAP_RESOLVE_SUMMARY_H
#define PERFMAP_RESOLVE_SUMMARY_H

#include "perf-scripts/resolve/destination.h"
#include "perf-scripts/resolve/resolver.h"

void summary_print(const struct resolver *resolver, const struct destination *destination);

#endif
