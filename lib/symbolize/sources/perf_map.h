/* /tmp/perf-PID.map as perf itself reads it, for naming a recording as it was recorded. */
#ifndef PERFMAP_SYMBOLIZE_SOURCES_PERF_MAP_H
#define PERFMAP_SYMBOLIZE_SOURCES_PERF_MAP_H

#include "lib/symbolize/sources/source.h"

/* NULL if the process has none. */
struct source *perf_map_of(struct sources *sources, uint32_t pid);

#endif
