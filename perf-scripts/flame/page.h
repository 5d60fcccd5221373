/* Writes the page: the viewer of page/, with the profile inside it as JSON. */
#ifndef PERFMAP_FLAME_PAGE_H
#define PERFMAP_FLAME_PAGE_H

#include "perf-scripts/flame/profile.h"

/*
 * The order of the input's lines leaves no trace in the page. A failed write is left in the
 * stream's error flag.
 */
bool page_write(FILE *out, const struct profile *profile, const char *title, struct error *err);

#endif
