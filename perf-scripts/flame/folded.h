/* Reads folded stacks: a line a stack, "ROOT;...;LEAF COUNT". */
#ifndef PERFMAP_FLAME_FOLDED_H
#define PERFMAP_FLAME_FOLDED_H

#include "lib/base/input.h"
#include "lib/cli/message.h"
#include "perf-scripts/flame/narrow.h"

struct folded_reader {
	struct input *in;
	struct narrower *narrower; /* has the flame to add to */
	enum side side;
	bool paired;		   /* lines end in two counts, which fill both sides */
	struct progress *progress; /* may be NULL */
};

/*
 * Whether the input looks like the output of difffolded.pl or inferno-diff-folded, with a count
 * before and one after on each line. Consumes nothing.
 */
bool folded_looks_paired(struct input *in, bool *paired, struct error *err);

/* Lines that are not stacks are counted in the side's source. An input without a stack fails. */
bool folded_read(const struct folded_reader *reader, struct error *err);

#endif
