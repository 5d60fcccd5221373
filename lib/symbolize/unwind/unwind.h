/* Our unwinder, for samples with registers and a stack dump. */
#ifndef PERFMAP_SYMBOLIZE_UNWIND_UNWIND_H
#define PERFMAP_SYMBOLIZE_UNWIND_UNWIND_H

#include "lib/symbolize/unwind/walk.h"

/* Fills walk->frames, from the sampled ip to the root or as far as it gets. */
void unwind_dump(const struct walk *walk);

/* A chain of frame records skips the caller of a leaf function. Adds it, from the link register. */
void unwind_leaf(const struct walk *walk);

#endif
