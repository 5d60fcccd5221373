/* As in perf, an earlier recording of the same name becomes FILE.old once the new one begins. */
#ifndef PERFMAP_RECORD_ROTATION_H
#define PERFMAP_RECORD_ROTATION_H

#include "perf-scripts/record/output/files.h"

/* Fails if something is in the way that is not ours to move or remove. Changes nothing. */
bool rotation_check(const struct files *files, struct error *err);

/* Moves the earlier recording aside, and publishes the new one's files. */
bool rotation_commit(const struct files *files, bool with_raw, struct error *err);

#endif
