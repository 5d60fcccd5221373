/* Which running processes the command line asks for. */
#ifndef PERFMAP_RECORD_SELECTION_H
#define PERFMAP_RECORD_SELECTION_H

#include "perf-scripts/record/briefing.h"
#include "perf-scripts/record/settings.h"
#include "perf-scripts/record/targets.h"

/* Fails if there is none. One that is missing among several is reported, and sets `*partial`. */
bool selection_add(struct targets *targets, const struct settings *settings,
		   const struct briefing *briefing, bool *partial, struct error *err);

/* The runtimes that the targets hold; with none yet, those that their children may bring. */
unsigned int selection_runtimes(const struct targets *targets);

bool selection_may_hold_lua(const struct targets *targets);

#endif
