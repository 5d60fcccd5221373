/*
 * A perf.data in which every frame points into a generated symbol file: lua.so or other.so. A
 * sysprof stream gives its samples. A memprof stream gives a sample for each site, whose period is
 * its bytes, in the events "allocated" and "live".
 */
#ifndef PERFMAP_MEMPROF_OUTPUT_RECORDING_H
#define PERFMAP_MEMPROF_OUTPUT_RECORDING_H

#include "lib/base/output.h"
#include "perfmap-gen/memprof/output/labels.h"

/* The symbol files go to FILE.perfmap/ and to perf's build-id cache; for a pipe, only there. */
bool recording_write(const struct profile *profile, const struct labels *labels, bool live_only,
		     const struct output *out, struct error *err);

#endif
