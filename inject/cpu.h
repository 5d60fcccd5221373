/* The injector and the agent run on the target's CPU, so the build chooses its details. */
#ifndef PERFMAP_INJECT_CPU_H
#define PERFMAP_INJECT_CPU_H

#include "inject/x86_64/context.h"

#endif
