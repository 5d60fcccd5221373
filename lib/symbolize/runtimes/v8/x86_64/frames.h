/*
 * V8's stack frames on x86-64, from src/execution/frame-constants.h. They are the same in Node 16
 * to 26, which are built without pointer compression. Every frame is linked through rbp.
 */
#ifndef PERFMAP_SYMBOLIZE_RUNTIMES_V8_X86_64_FRAMES_H
#define PERFMAP_SYMBOLIZE_RUNTIMES_V8_X86_64_FRAMES_H

#include "lib/base/span.h"

/* From rbp. A function's frame has its context there; a stub's has a small integer, its type. */
#define V8_FRAME_CONTEXT (-8)
/* InterpreterFrameConstants: the tagged bytecode array, and the offset from that as a Smi. */
#define V8_FRAME_BYTECODE_ARRAY (-32)
#define V8_FRAME_BYTECODE_OFFSET (-40)

/* More than the header of a bytecode array in any version: 54 bytes in Node 20, 64 in 26. */
#define V8_BYTECODE_HEADER_MAX 96

struct v8_interpreted {
	uint64_t array;
	uint64_t position; /* the address of the current bytecode */
};

/* Whether logged bytecode that starts at `start` is that of the frame's array. */
static inline bool v8_owns_bytecode(const struct v8_interpreted *frame, uint64_t start)
{
	return start - (frame->array - 1) <= V8_BYTECODE_HEADER_MAX;
}

static inline bool v8_is_heap_object(uint64_t word)
{
	return (word & 7) == 1;
}

/* From the three words above. False if they cannot be an interpreted frame's. */
static inline bool v8_decode_interpreted(uint64_t context, uint64_t array, uint64_t offset,
					 struct v8_interpreted *out)
{
	/* A Smi is the upper half of a word. */
	if (!v8_is_heap_object(context) || !v8_is_heap_object(array) || (uint32_t)offset)
		return false;
	*out = (struct v8_interpreted){ array, array + (offset >> 32) };
	return true;
}

#endif
