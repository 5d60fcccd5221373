/* The last step, which is perfmap-resolve, run as the user. */
#ifndef PERFMAP_RECORD_RESOLVING_H
#define PERFMAP_RECORD_RESOLVING_H

#include "perf-scripts/record/files.h"
#include "perf-scripts/record/settings.h"

void resolve_words(struct words *out, const struct settings *settings, const struct files *files);

/* Resolves the recording, or each piece of it. Returns the worst of their statuses and `status`. */
int resolve_all(const struct settings *settings, const struct files *files, int status);

#endif
