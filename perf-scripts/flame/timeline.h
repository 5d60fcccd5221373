/* Writes each thread's samples and stalls, as `PackedRecording` in page/model/recording.js. */
#ifndef PERFMAP_FLAME_TIMELINE_H
#define PERFMAP_FLAME_TIMELINE_H

#include "perf-scripts/flame/recording.h"
#include "perf-scripts/flame/trees.h"

/* False when memory runs out. */
bool timeline_write(FILE *out, const struct recording *recording, const struct order *order);

#endif
