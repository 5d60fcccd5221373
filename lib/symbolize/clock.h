/* How the recording's clock relates to CLOCK_MONOTONIC, by which journals and jitdumps are kept. */
#ifndef PERFMAP_SYMBOLIZE_CLOCK_H
#define PERFMAP_SYMBOLIZE_CLOCK_H

#include "lib/perfdata/meta.h"

enum clock_fit {
	CLOCK_FIT_EXACT,    /* recorded with -k mono */
	CLOCK_FIT_MEASURED, /* the two clocks were compared now, and may have drifted since */
	CLOCK_FIT_UNKNOWN,
};

struct recording_clock {
	enum clock_fit fit;
	int64_t ahead;	     /* of CLOCK_MONOTONIC, in nanoseconds */
	uint64_t wall_ahead; /* how far the wall clock was ahead of it; 0 without perf record -k */
};

/* `last_time` is that of the recording's last record. */
struct recording_clock clock_of_recording(const struct perf_meta *meta, uint64_t last_time);

/* The second in which something was recorded. Only a recording made with -k can tell. */
bool clock_wall_time(const struct perf_meta *meta, uint64_t time, time_t *out);

/* The same in nanoseconds, and cheap enough for each frame. 0 where that one fails. */
static inline uint64_t clock_wall_ns(const struct recording_clock *clock, uint64_t time)
{
	return time && clock->wall_ahead ? time + clock->wall_ahead : 0;
}

#endif
