/* What one process had mapped at any address and time. perf records no unmapping. */
#ifndef PERFMAP_PERFDATA_SPACE_H
#define PERFMAP_PERFDATA_SPACE_H

#include "lib/base/vec.h"
#include "lib/elf/buildid.h"

struct perf_mapping {
	uint64_t start;
	uint64_t end;
	uint64_t file_offset;
	uint64_t time;
	const char *path;	  /* interned: equal paths are equal pointers */
	uint64_t inode;		  /* 0 if not recorded */
	struct build_id build_id; /* from the record or the recording's table; else of size 0 */
	uint32_t pid;		  /* of the process that mapped it */
	bool anonymous;		  /* no file is behind it: perf looks in the map for its names */
	void *user;		  /* the caller's */
};

/* The times from `from` and before `until`. */
struct perf_period {
	uint64_t from;
	uint64_t until;
};

/* All zeroes is an empty one. */
struct perf_space {
	VEC(struct perf_segment) segments;
	VEC(struct perf_layer) layers;
};

void perf_space_deinit(struct perf_space *space);

/* In time order. The mapping must outlive the space. False when memory runs out. */
bool perf_space_add(struct perf_space *space, struct perf_mapping *mapping);

/* NULL if there is none. Narrows `*period` to the times for which the answer is the same. */
struct perf_mapping *perf_space_find(const struct perf_space *space, uint64_t address,
				     uint64_t time, struct perf_period *period);

/* `for (size_t at = 0; (mapping = perf_space_next(space, &at));)` visits all, some repeatedly. */
struct perf_mapping *perf_space_next(const struct perf_space *space, size_t *at);

#endif
