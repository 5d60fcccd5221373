/*
 * Tells the turns of a thread's event loop apart. The arguments on the stack do that badly, since
 * the collector moves them and each microtask has its own, so the walker reads libuv's count.
 */
#ifndef PERFMAP_V8_FOLLOW_TURNS_H
#define PERFMAP_V8_FOLLOW_TURNS_H

#include "lib/v8/heap.h"
#include "lib/v8stack/v8stack.h"
#include "perfmap-gen/v8/follow/sample.h"

/* Whether the sample has JavaScript, and all the native frames above that. */
bool turns_can_find_loop(const struct sample *sample);

/* All zeroes if nothing on the sample's stack points to a uv_loop_t. */
struct walker_loop turns_find_loop(const struct v8_heap *heap, const struct sample *sample);

/* Sets the stack's two hashes. */
void turns_hash(const struct sample *sample, struct v8stack *stack);

#endif
