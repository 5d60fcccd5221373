/* Which samples the user wants, chosen as in `perf script`. */
#ifndef PERFMAP_PROFILE_FILTER_H
#define PERFMAP_PROFILE_FILTER_H

#include "lib/base/hash.h"
#include "lib/profile/time_span.h"

/* An empty set, or NULL, lets everything through. */
struct filter {
	struct u64map pids, tids;
	const char *thread_names; /* with commas between them */
	struct time_span span;
};

void filter_deinit(struct filter *filter);

/* "ID,ID,..." */
bool filter_add_ids(struct u64map *ids, const char *list, struct error *err);

bool filter_takes_task(const struct filter *filter, uint32_t pid, uint32_t tid, const char *name);

#endif
