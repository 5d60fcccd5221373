/* The agent's thread, from its first orders to the end of the last lease. */
#ifndef PERFMAP_INJECT_AGENT_SERVICE_H
#define PERFMAP_INJECT_AGENT_SERVICE_H

#include "lib/base/compiler.h"

/* Starts the thread, which then waits for an injector. Does nothing if it is running. */
void service_start(void);

/* The same in a process that has loaded us at its start. Takes both descriptors over. */
void service_start_preloaded(int control, int journal);

/* For a process that exits: has what is queued written, and waits a moment for that. */
void service_finish(void);

#endif
