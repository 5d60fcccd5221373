/* What a person is told about the targets. */
#ifndef PERFMAP_RECORD_REPORT_H
#define PERFMAP_RECORD_REPORT_H

#include "perf-scripts/record/cli/settings.h"
#include "perf-scripts/record/targets/targets.h"

/* "recording 4211 (billingd, Node) until sleep ends" */
void report_start(const struct settings *settings, const struct targets *targets);

/* The targets as they were when sampling began. */
struct parents {
	struct pids children;
	uint64_t ticks; /* their CPU time */
};

void report_note_parents(struct parents *out, const struct targets *targets);

/* Suggests --tree if the targets still have those children, and have hardly run since. */
void report_idle_parents(const struct targets *targets, const struct parents *before,
			 uint64_t elapsed);

/* After --off-cpu has seen no wait begin: tells how to see a wait that began earlier. */
void report_sleepers(const struct settings *settings, const struct targets *targets);

#endif
