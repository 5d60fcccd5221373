/*
 * V8's stack frames on x86-64, from src/execution/frame-constants.h. They are the same in Node 16
 * to 26, which are built without pointer compression. Every frame is linked through rbp.
 */
#ifndef PERFMAP_RUNTIME_V8_X86_64_H
#define PERFMAP_RUNTIME_V8_X86_64_H

#include "lib/base/span.h"

/* From rbp. A function's frame has its context there; a stub's has a small integer, its type. */
#define V8_FRAME_CONTEXT (-8)
/* InterpreterFrameConstants: the tagged bytecode array, and the offset from that as a Smi. */
#define V8_FRAME_BYTECODE_ARRAY (-32)
#define V8_FRAME_BYTECODE_OFFSET (-40)

/* More than the header of a bytecode array in any version: 54 bytes in Node 20, 64 in 26. */
#define V8_BYTECODE_HEADER_MAX 96

/* What a piece of V8's own code means for the frame that rbp points at. */
enum v8_code {
	V8_NONE,
	V8_FUNCTION,	/* compiled JavaScript */
	V8_BUILTIN,	/* which may run without a frame of its own */
	V8_PROLOGUE,	/* the builtin that baseline code calls to have its frame built */
	V8_HANDLER,	/* runs in the interpreted function's frame, unless it has built one */
	V8_INTERPRETER, /* the code of every interpreted function's frame */
};

/* By its ELF symbol or by the name that V8 logs. Never V8_FUNCTION. */
enum v8_code v8_classify_builtin(struct span name);

struct v8_interpreted {
	uint64_t array;
	uint64_t position; /* the address of the current bytecode */
};

/* From the three words above. False if they cannot be an interpreted frame's. */
bool v8_decode_interpreted(uint64_t context, uint64_t array, uint64_t offset,
			   struct v8_interpreted *out);

/* Whether logged bytecode that starts at `start` is that of the frame's array. */
static inline bool v8_owns_bytecode(const struct v8_interpreted *frame, uint64_t start)
{
	return start - (frame->array - 1) <= V8_BYTECODE_HEADER_MAX;
}

static inline bool v8_is_heap_object(uint64_t word)
{
	return (word & 7) == 1;
}

#endif
