/* What a person is told about the targets and the result. */
#ifndef PERFMAP_RECORD_REPORT_H
#define PERFMAP_RECORD_REPORT_H

#include "perf-scripts/record/settings.h"
#include "perf-scripts/record/targets.h"

/* "recording 4211 (billingd, Node) until sleep ends" */
void report_start(const struct settings *settings, const struct targets *targets);

/* After a plain sudo, the next command does not work as it was printed. */
void report_owner(const struct settings *settings);

/* CPU time of all the targets together, in clock ticks. */
uint64_t targets_cpu_ticks(const struct targets *targets);

/* Suggests --tree if the targets have children and have hardly run since `ticks_before`. */
void report_idle_parents(const struct targets *targets, uint64_t ticks_before, uint64_t elapsed);

#endif
