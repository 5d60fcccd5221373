/* Our unwinder, for samples with registers and a stack dump. */
#ifndef PERFMAP_RESOLVE_UNWIND_X86_64_H
#define PERFMAP_RESOLVE_UNWIND_X86_64_H

#include "perf-scripts/resolve/site.h"

/* Fills walk->frames, from the sampled ip to the root or as far as it gets. */
void unwind(const struct walk *walk);

#endif
