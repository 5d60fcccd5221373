/*
 * V8 marks its heap MADV_DONTFORK, to make child_process.spawn() fast. A child that is to list the
 * heap needs it, so we lift the mark around our fork.
 */
#ifndef PERFMAP_INJECT_AGENT_LISTING_DONTFORK_H
#define PERFMAP_INJECT_AGENT_LISTING_DONTFORK_H

#include "lib/base/vec.h"

struct address_range {
	uint64_t start;
	uint64_t end;
};

/* All zeroes is an empty one. */
struct marked_memory {
	VEC(struct address_range) ranges;
	/*
	 * The same with the holes around them. The heap may grow between the survey and the fork;
	 * its new pages then lie in those holes, and merely lose their mark.
	 */
	VEC(struct address_range) stretches;
};

/* Slow: the kernel counts every page for it. So it is done ahead, off the event loop. */
bool marked_memory_survey(struct marked_memory *memory);
void marked_memory_deinit(struct marked_memory *memory);

void marked_memory_lift(const struct marked_memory *memory);
void marked_memory_restore(const struct marked_memory *memory);

#endif
