/*
 * Version 3 writes its whole C table again before every event with a C site, and most of a stream
 * can be just that. We keep the bytes of the last table, and step over what comes again unparsed.
 */
#ifndef PERFMAP_MEMPROF_STREAM_REPEATED_SYMBOLS_H
#define PERFMAP_MEMPROF_STREAM_REPEATED_SYMBOLS_H

#include "lib/base/cursor.h"
#include "lib/base/text.h"
#include "lib/base/vec.h"

/* All zeroes is an empty one. */
struct repeats {
	struct text table;  /* its records, without the events that lay between them */
	VEC(uint32_t) ends; /* of each record */
	size_t passed;	    /* how many of them the current table has had */
};

void repeats_deinit(struct repeats *repeats);

/* Consumes the records that the last table had at this point. Says whether there were any. */
bool repeats_skip(struct repeats *repeats, struct cursor *in);

/* Takes a record that had to be parsed. It is only a cache, so it cannot fail. */
void repeats_learn(struct repeats *repeats, struct span record);

static inline void repeats_end_table(struct repeats *repeats)
{
	repeats->passed = 0;
}

#endif
