/* Turns the walker's samples into a journal's records and stored stacks. */
#ifndef PERFMAP_V8_FOLLOW_FRAMES_H
#define PERFMAP_V8_FOLLOW_FRAMES_H

#include "perfmap-gen/v8/follow/namer.h"
#include "perfmap-gen/v8/follow/sample.h"

/*
 * Has the journal name every address that an unwinder can meet in the sample, or else have no name
 * there. Returns false if it met code in memory that the target's regions do not hold.
 */
bool frames_name(struct namer *namer, const struct sample *sample);

/* Adds the sample's record to the file of stacks. It names awaiters and builtins on the way. */
void frames_store(struct namer *namer, const struct sample *sample, struct text *out);

/*
 * From a frame pointer, on every CPU: src/execution/frame-constants.h. A stub has its type where a
 * function has its context, and a WebAssembly function its instance in place of the function.
 */
#define FRAME_RETURN 8
#define FRAME_CONTEXT (-8)
#define FRAME_FUNCTION (-16)
#define FRAME_BYTECODE_ARRAY (-32)
#define FRAME_BYTECODE_OFFSET (-40)

#endif
