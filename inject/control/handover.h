/* An agent's first orders: its logs, their limit, and what it may do to list existing code. */
#ifndef PERFMAP_INJECT_CONTROL_HANDOVER_H
#define PERFMAP_INJECT_CONTROL_HANDOVER_H

#include "inject/control/protocol.h"
#include "inject/logs/logfiles.h"

/* Opens `logs`, gets them to the waiting agent, and fills in the orders for the caller to send. */
bool handover(struct control *control, struct target *target, struct logfiles *logs,
	      struct error *err);

#endif
