/*
 * --alloc: a breakpoint traps at every call of the allocator, which can slow a program a
 * hundredfold. So it is on only in bursts, with pauses that keep its cost to a small share of any
 * thread's time, and the bytes of each burst are scaled up to stand for the pause before it.
 */
#ifndef PERFMAP_LUAJIT_FOLLOW_BURSTS_H
#define PERFMAP_LUAJIT_FOLLOW_BURSTS_H

#include "lib/follow/follower.h"

/* All zeroes at first. */
struct bursts {
	uint64_t start; /* of the one under way, or 0 */
	uint64_t pause; /* before it */
	uint64_t last_end;
	uint64_t due;
	uint64_t cost;	  /* of a burst to the thread that it costs most */
	double trap_cost; /* in nanoseconds; 0 until it has been measured */
};

/* Begins or ends a burst if it is time to, and returns when it next will be. */
uint64_t bursts_step(struct bursts *bursts, struct follower *follower);
/* Ends the burst that is under way, if any. */
void bursts_stop(struct bursts *bursts, struct follower *follower);

#endif
