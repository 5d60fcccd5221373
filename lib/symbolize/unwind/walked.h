/* Pairs a sample with the stack that a runtime's BPF walker took for it. */
#ifndef PERFMAP_SYMBOLIZE_UNWIND_WALKED_H
#define PERFMAP_SYMBOLIZE_UNWIND_WALKED_H

#include "lib/follow/stackfile.h"
#include "lib/symbolize/unwind/walk.h"

/* False if the sample cannot be paired, whatever was walked. */
bool walk_stack_query(const struct walk *walk, struct stackfile_query *query);

#endif
