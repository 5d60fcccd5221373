/* The last steps, which run as the user: perfmap-resolve, and on a terminal a summary. */
#ifndef PERFMAP_RECORD_RESOLVING_H
#define PERFMAP_RECORD_RESOLVING_H

#include "perf-scripts/record/cli/settings.h"
#include "perf-scripts/record/output/files.h"

void resolve_words(struct words *out, const struct settings *settings,
		   const struct file_names *names);

/* Has it keep only the samples between these times of our own clock. 0 is no limit. */
void resolve_add_times(struct words *out, uint64_t from, uint64_t to);

/*
 * Resolves the recording, or each piece of it, between those times. Returns the worst of their
 * statuses and `status`.
 */
int resolve_all(const struct settings *settings, const struct files *files, uint64_t from,
		uint64_t to, int status);

#endif
