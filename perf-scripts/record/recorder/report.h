/* What a person is told about the targets. */
#ifndef PERFMAP_RECORD_REPORT_H
#define PERFMAP_RECORD_REPORT_H

#include "perf-scripts/record/cli/settings.h"
#include "perf-scripts/record/targets/targets.h"

/* "recording 4211 (billingd, Node) until sleep ends" */
void report_start(const struct settings *settings, const struct targets *targets);

/* CPU time of all the targets together, in clock ticks. */
uint64_t targets_cpu_ticks(const struct targets *targets);

/* Suggests --tree if the targets have children and have hardly run since `ticks_before`. */
void report_idle_parents(const struct targets *targets, uint64_t ticks_before, uint64_t elapsed);

/* After --off-cpu has seen no wait begin: tells how to see a wait that began earlier. */
void report_sleepers(const struct settings *settings, const struct targets *targets);

#endif
