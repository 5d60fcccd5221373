/* Prints a profile, and warns of what its reader could not tell from it. */
#ifndef PERFMAP_FOLD_REPORT_H
#define PERFMAP_FOLD_REPORT_H

#include "perf-scripts/fold/profile.h"

/* Fails, listing the events, if the settings name one that is not among them. */
bool report_check_event(const struct profile *profile, struct error *err);

/* The caller checks `out` for errors. */
bool report_write(const struct profile *profile, FILE *out, struct error *err);

/* `input` is the recording's path, for the commands that are suggested; NULL if unknown. */
void report_warnings(const struct profile *profile, const char *input);

#endif
