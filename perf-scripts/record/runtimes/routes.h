/* Which runtimes are read by their follower, and what their samples then have to hold. */
#ifndef PERFMAP_RECORD_ROUTES_H
#define PERFMAP_RECORD_ROUTES_H

#include "perf-scripts/record/runtimes/runtime.h"

/* Whether the runtime's follower is wanted, though we may lack the rights for it. */
bool route_prefers_follower(const struct runtime_support *runtime, const struct settings *settings);

/* Whether it is also tried. If not, or if it fails, any agent takes over. */
bool route_has_follower(const struct runtime_support *runtime, const struct settings *settings);

/* Whether the runtime has an agent that may be used. */
bool route_has_agent(const struct runtime_support *runtime, const struct settings *settings);

/* The bytes of stack that each sample of these targets needs. */
uint32_t routes_stack_dump(const struct settings *settings, const struct targets *targets);

#endif
