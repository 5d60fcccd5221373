/*
 * --alloc: a breakpoint traps at every call of the allocator, which can slow a program a hundred
 * times. So it is on only in bursts, with pauses that keep its cost to a small share of any
 * thread's time, and each burst's bytes are scaled up to stand for the pause before it.
 *
 * A burst begins at a random moment, and covers a window of the time that the program would have
 * taken without the traps. Every allocation is thus equally likely to be in one. A window of real
 * time would pass over more of a loop that allocates large blocks than of one with small ones.
 */
#ifndef PERFMAP_LUAJIT_FOLLOW_BURSTS_H
#define PERFMAP_LUAJIT_FOLLOW_BURSTS_H

#include "lib/follow/follower.h"
#include "perfmap-gen/luajit/bpf/protocol.h"

/* All zeroes at first. */
struct bursts {
	struct walker_burst current;
	uint64_t count;
	uint64_t pause; /* before the current one */
	uint64_t last_end;
	uint64_t due;
	/* Fading sums over past bursts: their number, what they covered, and the most that a thread
	 * lost. */
	double past, covered, lost;
};

/* Begins or ends a burst if it is time to, and returns when it next will be. */
uint64_t bursts_step(struct bursts *bursts, struct follower *follower);
/* Ends the burst that is under way, if any. */
void bursts_stop(struct bursts *bursts, struct follower *follower);

#endif
