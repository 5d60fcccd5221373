/*
 * The two ways into a target. Each loads the agent unless it is there, and starts its thread unless
 * that is running. The agent then opens a control file, and ends again if no orders come.
 */
#ifndef PERFMAP_INJECT_ROUTE_H
#define PERFMAP_INJECT_ROUTE_H

#include "inject/checks/target.h"

bool wake_by_ptrace(struct target *target, struct error *err);
bool wake_by_inspector(struct target *target, struct error *err);

#endif
