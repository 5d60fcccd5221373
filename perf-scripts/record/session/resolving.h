/* The last steps, which run as the user: perfmap-resolve, and on a terminal a summary. */
#ifndef PERFMAP_RECORD_RESOLVING_H
#define PERFMAP_RECORD_RESOLVING_H

#include "perf-scripts/record/cli/settings.h"
#include "perf-scripts/record/output/files.h"

void resolve_words(struct words *out, const struct settings *settings,
		   const struct file_names *names);

/* Resolves the recording, or each piece of it. Returns the worst of their statuses and `status`. */
int resolve_all(const struct settings *settings, const struct files *files, int status);

#endif
