/* V8's strings, in any of their representations. Lengths count UTF-16 units, as V8's do. */
#ifndef PERFMAP_V8_STRING_H
#define PERFMAP_V8_STRING_H

#include "lib/v8/heap.h"

/* False for anything but a string, as are the others. */
bool v8_string_length(struct v8_heap *heap, uint64_t string, uint32_t *length);

/* Gives the first `limit` units to `visit`, a few hundred at a time. */
bool v8_string_each(struct v8_heap *heap, uint64_t string, uint32_t limit,
		    void (*visit)(void *context, const uint16_t *units, size_t count),
		    void *context);

/* Adds the first `limit` units as UTF-8, or nothing if it fails. */
bool v8_string_add(struct v8_heap *heap, uint64_t string, uint32_t limit, struct text *out);

#endif
