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
	/* Writable memory that may be V8's heap. Node 16 marks none of it. */
	VEC(struct address_range) heap;
};

/* Reads smaps, for which the kernel counts every page. So it is done on the agent's thread. */
bool marked_memory_survey(struct marked_memory *memory);
void marked_memory_deinit(struct marked_memory *memory);

void marked_memory_lift(const struct marked_memory *memory);

/*
 * V8 may have freed a range since the survey. If malloc() had got it next, a mark would keep it
 * from the application's later children. But the kernel puts a new mapping beside an existing one,
 * while V8 asks for addresses at random. So only ranges that lie far from all other mappings, or
 * within `lasting`, are marked again. The others, about one in fifty, stay unmarked, which is
 * harmless.
 */
void marked_memory_restore(const struct marked_memory *memory, struct address_range lasting);

#endif
