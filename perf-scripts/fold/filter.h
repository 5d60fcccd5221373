/* Which samples the user wants, chosen as in `perf script`. */
#ifndef PERFMAP_FOLD_FILTER_H
#define PERFMAP_FOLD_FILTER_H

#include "lib/base/error.h"
#include "lib/base/hash.h"

/* An empty set, or NULL, lets everything through. */
struct filter {
	struct u64map pids, tids;
	const char *thread_names; /* with commas between them */
	uint64_t from, to;	  /* both included */
};

#define FILTER_INIT              \
	{                        \
		.to = UINT64_MAX \
	}

void filter_deinit(struct filter *filter);

/* "ID,ID,..." */
bool filter_add_ids(struct u64map *ids, const char *list, struct error *err);

/* "START,END" in seconds of the recording's clock. Either may be left out. */
bool filter_set_times(struct filter *filter, const char *range, struct error *err);

bool filter_takes_task(const struct filter *filter, uint32_t pid, uint32_t tid, const char *name);

/* How much of the time between `from` and `to` is wanted. */
uint64_t filter_overlap(const struct filter *filter, uint64_t from, uint64_t to);

#endif
