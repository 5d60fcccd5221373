/* A line for each distinct stack. A memprof stream's stacks are single sites. */
#ifndef PERFMAP_MEMPROF_OUTPUT_FOLDED_H
#define PERFMAP_MEMPROF_OUTPUT_FOLDED_H

#include "perfmap-gen/memprof/output/labels.h"

/*
 * With Tarantool's spelling the lines have its layout too, "a;b;<TAB>COUNT", and the heaviest comes
 * first. A failed write is left for the caller to find in `out`.
 */
bool folded_write(const struct profile *profile, const struct labels *labels, bool live_only,
		  FILE *out, struct error *err);

#endif
