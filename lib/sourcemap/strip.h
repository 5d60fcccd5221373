/* Takes the source text out of a source map, so that it can be stored without giving that away. */
#ifndef PERFMAP_SOURCEMAP_STRIP_H
#define PERFMAP_SOURCEMAP_STRIP_H

#include "lib/base/text.h"

/* Empties "sourcesContent" and "names", in place. It needs no JSON library, and takes any text. */
void sourcemap_strip(struct text *json);

#endif
