/* Each writes a profile, as a view shows it. The caller checks `out` for errors. */
#ifndef PERFMAP_EXPORT_FORMATS_H
#define PERFMAP_EXPORT_FORMATS_H

#include "lib/profile/profile.h"

/* Gzipped, with equal stacks of a thread added up. */
bool pprof_write(struct profile *profile, enum view view, FILE *out, struct error *err);

/* V8's JSON, which holds one thread: the busiest, and a message says so if there are others. */
bool cpuprofile_write(struct profile *profile, enum view view, FILE *out, struct error *err);

#endif
