/*
 * The sources of compiled regular expressions. Their code does not lead back to them, and V8 gives
 * all of it one name when it lists existing code, so they have to be found by scanning the heap.
 */
#ifndef PERFMAP_V8_REGEXP_H
#define PERFMAP_V8_REGEXP_H

#include "lib/base/hash.h"
#include "lib/v8/heap.h"

/* All zeroes is an empty one. It holds until the collector next moves something. */
struct v8_regexps {
	struct u64map by_start;
};

void v8_regexps_deinit(struct v8_regexps *regexps);

/* Whether this is the name that a listing gives to every regular expression. */
bool v8_regexp_is_unnamed(struct span name);

/* Looks through a range of memory. Give it all that may be V8's heap before asking for a name. */
void v8_regexps_scan(struct v8_regexps *regexps, struct v8_heap *heap, uint64_t start,
		     uint64_t size);

/* Adds the name that V8 would log for the code at `start`. False if that is not known for sure. */
bool v8_regexps_add_name(const struct v8_regexps *regexps, struct v8_heap *heap, uint64_t start,
			 struct text *out);

#endif
