/* The span that --time asks for, by perf's clock or by the wall clock. */
#ifndef PERFMAP_PROFILE_TIME_SPAN_H
#define PERFMAP_PROFILE_TIME_SPAN_H

#include "lib/base/error.h"

#include <time.h>

/* Nanoseconds of a recording's clock. Both ends are included. */
struct time_range {
	uint64_t from, to;
};

enum moment_kind {
	MOMENT_OPEN, /* it was left out */
	MOMENT_PERF,
	MOMENT_DAILY, /* a time of day, without a date */
	MOMENT_DATED,
};

struct moment {
	enum moment_kind kind;
	uint64_t ns; /* all of a MOMENT_PERF; of the others, the fraction of a second */
	struct tm wall;
	bool is_utc;
};

/* All zeroes is all of time. */
struct time_span {
	struct moment start, end;
};

/* "START,END", of which either may be left out. */
bool time_span_parse(struct time_span *span, const char *text, struct error *err);

/*
 * The span in one recording. `first` is the time of its first record, and `to_wall` is what to add
 * to its times to get the wall clock's, or NULL if it does not say. A span without a date is the
 * first such span that has not ended when the recording begins.
 */
bool time_span_locate(const struct time_span *span, uint64_t first, const uint64_t *to_wall,
		      struct time_range *out, struct error *err);

/* How much of the time between `from` and `to` lies in the range. */
static inline uint64_t time_range_overlap(struct time_range range, uint64_t from, uint64_t to)
{
	from = MAX(from, range.from);
	to = MIN(to, range.to);
	return to > from ? to - from : 0;
}

#endif
