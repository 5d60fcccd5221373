/* What the frame pointer alone gets wrong in V8: interpreted functions, and frameless code. */
#ifndef PERFMAP_RESOLVE_V8_X86_64_H
#define PERFMAP_RESOLVE_V8_X86_64_H

#include "perf-scripts/resolve/site.h"

/*
 * Called for the last of walk->frames, which runs code of the given kind. May rename that frame, or
 * add one. True if the registers are now the caller's; otherwise the frame pointer leads there.
 */
bool v8_step(const struct walk *walk, enum v8_code code, struct registers *regs, bool interrupted);

#endif
