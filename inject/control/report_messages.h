/* An agent's report, put into words. */
#ifndef PERFMAP_INJECT_CONTROL_REPORT_MESSAGES_H
#define PERFMAP_INJECT_CONTROL_REPORT_MESSAGES_H

#include "inject/checks/target.h"
#include "inject/control/protocol.h"

static inline bool report_is_full(const struct report *report)
{
	return report->fault == FAULT_LIMIT || report->fault == FAULT_WRITE ||
	       report->fault == FAULT_HEADROOM;
}

/* Why it has halted. Returns false. */
bool describe_fault(const struct target *target, const struct control *control, struct error *err);

/* Which threads it could not get onto in time. Returns false. */
bool describe_unserved(const struct target *target, const struct report *report, struct error *err);

/* Tells the user what the listing has cost the target, or has left out. */
void tell_side_effects(const struct target *target, const struct report *report);

/* The same for what the agent did when no injector was there to tell. */
void tell_later_effects(const struct target *target, const struct report *report);

#endif
