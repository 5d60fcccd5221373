/* The report on a memprof stream, in the layout of Tarantool 3.3's. */
#ifndef PERFMAP_MEMPROF_OUTPUT_REPORT_H
#define PERFMAP_MEMPROF_OUTPUT_REPORT_H

#include "perfmap-gen/memprof/output/labels.h"

struct report_options {
	bool leak_only;
	bool human_readable;
};

/* A failed write is left for the caller to find in `out`. */
bool report_write(const struct profile *profile, const struct labels *labels,
		  const struct report_options *options, FILE *out, struct error *err);

#endif
