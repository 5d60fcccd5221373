/* Distinct stacks with their weights, and the folded text that they make. */
#ifndef PERFMAP_BASE_STACKS_H
#define PERFMAP_BASE_STACKS_H

#include "lib/base/strset.h"

/* All zeroes is an empty table. A frame is the number of its name. */
struct stacks {
	struct strset names;   /* as they are printed */
	struct strset frames;  /* each an array of frames, root first */
	VEC(uint64_t) weights; /* numbered like `frames` */
	bool saturated;	       /* some weight stopped at the greatest that fits */
};

void stacks_deinit(struct stacks *stacks);

/* Those that return bool fail only when memory runs out. */

/* Replaces what would break a line of folded text. */
bool stacks_name(struct stacks *stacks, struct span name, uint32_t *frame);

/* A new stack weighs nothing, and is not printed until it does. */
bool stacks_intern(struct stacks *stacks, const uint32_t *frames, size_t count, uint32_t *stack);
void stacks_add(struct stacks *stacks, uint32_t stack, uint64_t weight);

/* Replaces `*stack` with the same stack and one more frame at its leaf. */
bool stacks_extend(struct stacks *stacks, uint32_t *stack, uint32_t frame);

/* Replaces each frame that is a key of `replacements`, and joins stacks that become equal. */
bool stacks_replace_frames(struct stacks *stacks, const struct u64map *replacements);

/* Prints in the order of `LC_ALL=C sort`, without the first `skip` frames, which all must share. */
bool stacks_write(const struct stacks *stacks, size_t skip, FILE *out);

#endif
