/* Writes a finished profile in one of the formats. */
#ifndef PERFMAP_MEMPROF_OUTPUT_CONVERT_H
#define PERFMAP_MEMPROF_OUTPUT_CONVERT_H

#include "lib/base/output.h"
#include "perfmap-gen/memprof/profile.h"

enum format {
	FORMAT_MAP,
	FORMAT_REPORT,
	FORMAT_FOLDED,
	FORMAT_PERF_DATA,
};

struct conversion {
	enum format format;
	bool leak_only;
	bool human_readable;
	bool tiers;
	bool lua_only;
};

/* An empty profile that will keep what this conversion needs. NULL when memory runs out. */
struct profile *conversion_new_profile(const struct conversion *conversion);

/* The caller commits the output. */
bool convert(const struct profile *profile, const struct conversion *conversion,
	     const struct output *out, struct error *err);

#endif
