/* Tells the user how much was named, why the rest was not, and what to type next. */
#ifndef PERFMAP_RESOLVE_SUMMARY_H
#define PERFMAP_RESOLVE_SUMMARY_H

#include "perf-scripts/resolve/output/destination.h"
#include "perf-scripts/resolve/rewrite/rewrite.h"

void summary_print(const struct resolve_input *input, const struct rewrite_totals *totals,
		   const struct destination *destination);

#endif
