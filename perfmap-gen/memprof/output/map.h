/* A stream's symbols as a perf map: sorted, and with the last owner of each address. */
#ifndef PERFMAP_MEMPROF_OUTPUT_MAP_H
#define PERFMAP_MEMPROF_OUTPUT_MAP_H

#include "perfmap-gen/memprof/profile.h"

/* Needs GOAL_EXTENTS. A failed write is left for the caller to find in `out`. */
bool map_write(const struct profile *profile, FILE *out, struct error *err);

#endif
