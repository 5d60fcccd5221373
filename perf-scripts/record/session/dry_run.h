/* --dry-run: the commands of a recording, in their order, as a shell would read them. */
#ifndef PERFMAP_RECORD_DRY_RUN_H
#define PERFMAP_RECORD_DRY_RUN_H

#include "perf-scripts/record/cli/settings.h"

/* Returns the exit status. */
int dry_run(const struct settings *settings);

#endif
