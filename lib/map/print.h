#ifndef PERFMAP_MAP_PRINT_H
#define PERFMAP_MAP_PRINT_H

#include "lib/map/timeline.h"

/* Writes what is left of a sealed timeline as a map. A failed write is left to be found in `out`.
 */
bool map_print(const struct timeline *timeline, FILE *out, struct error *err);

#endif
