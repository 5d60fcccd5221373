/* Finding again a file that a recorded process had mapped. Another file would give wrong names. */
#ifndef PERFMAP_PERFDATA_BINARY_H
#define PERFMAP_PERFDATA_BINARY_H

#include "lib/perfdata/reader.h"
#include "lib/perfdata/space.h"

struct process;

struct perf_binary {
	int fd;		  /* -1 if it was not found */
	bool only_mapped; /* its path leads elsewhere or nowhere: it came through the process */
};

/*
 * Looks at the recorded path, in the process if that still runs, and in perf's build-id cache.
 * `live` may hold nothing, and `cache` may be NULL. The descriptor is the caller's.
 */
struct perf_binary perf_binary_find(const struct perf_reader *reader,
				    const struct perf_mapping *mapping, const struct process *live,
				    const char *cache);

/* Whether there was a file to find: the vDSO is one. */
bool perf_mapping_has_file(const struct perf_mapping *mapping);

#endif
