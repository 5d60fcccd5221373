/* A resolved recording says so after perf's version, where `perf report --header` shows it. */
#ifndef PERFMAP_RESOLVE_MARK_H
#define PERFMAP_RESOLVE_MARK_H

#include "lib/perfdata/meta.h"

bool mark_is_set(const struct perf_meta *meta);
bool mark_set(struct perf_meta *meta, struct error *err);

/* False also for a file that is no recording. */
bool mark_is_in_file(const char *path);

#endif
