/* Collects what a reader elsewhere needs of a resolved recording, and nothing more. */
#ifndef PERFMAP_PACK_GATHER_H
#define PERFMAP_PACK_GATHER_H

#include "lib/base/error.h"

/*
 * Copies the recording `input` to the path `copy`, with a new folder beside it. Sets `*partial`,
 * with a warning, if some of its names could not be found.
 */
bool gather(const char *input, const char *copy, bool *partial, struct error *err);

#endif
