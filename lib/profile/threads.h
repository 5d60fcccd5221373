/* A recording's threads as they are now, for a reader that goes through it in time order. */
#ifndef PERFMAP_PROFILE_THREADS_H
#define PERFMAP_PROFILE_THREADS_H

#include "lib/base/strset.h"
#include "lib/perfdata/reader.h"

/* All zeroes is an empty one. */
struct threads {
	struct u64map by_tid; /* to a name */
	struct strset names;
};

void threads_deinit(struct threads *threads);

/* Takes any record. False when memory runs out. */
bool threads_take(struct threads *threads, const struct perf_record *record);

/* The thread's name, or ":TID" as perf prints it. Valid until deinit. NULL when memory runs out. */
const char *threads_name(struct threads *threads, uint32_t tid);

#endif
