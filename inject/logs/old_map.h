/*
 * V8's lines in a map from an earlier run. Code has come and gone unlogged since, and where lines
 * overlap perf tends to believe the older one. So they make way for the new listing.
 */
#ifndef PERFMAP_INJECT_LOGS_OLD_MAP_H
#define PERFMAP_INJECT_LOGS_OLD_MAP_H

#include "lib/base/text.h"

/* All zeroes holds nothing. */
struct old_map {
	struct text lines;
	uint64_t size_without; /* of the file, once they were taken out */
};

/* Keeps other producers' lines. No one may be writing to the file. Sets errno. */
bool old_map_take_out(struct old_map *old, int map);

/*
 * After an attach that failed. They stay out only beside new lines of an agent that goes on, since
 * one that has ended may have listed just some of the threads.
 */
void old_map_put_back(const struct old_map *old, int map, bool agent_is_off);

void old_map_deinit(struct old_map *old);

#endif
