/* The second reading: copies the recording with its frames named, and writes the symbol files. */
#ifndef PERFMAP_RESOLVE_REWRITE_H
#define PERFMAP_RESOLVE_REWRITE_H

#include "perf-scripts/resolve/resolver.h"

/* Writes perf's file form to `fd`, and the symbol files below `folder`. `name` is for messages. */
bool rewrite_recording(struct resolver *resolver, int fd, const char *name, const char *folder,
		       struct error *err);

#endif
