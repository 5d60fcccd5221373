/* The user frames of one sample while they are worked out, before inlined callers are added. */
#ifndef PERFMAP_SYMBOLIZE_UNWIND_RAW_STACK_H
#define PERFMAP_SYMBOLIZE_UNWIND_RAW_STACK_H

#include "lib/perfdata/format.h"
#include "lib/symbolize/fate.h"
#include "lib/symbolize/frame.h"

/* More than a record can hold. */
#define FRAMES_MAX (PERF_RECORD_SIZE_MAX / sizeof(uint64_t))

struct binary;
struct runtime;

struct raw_frame {
	const struct frame *frame;
	/* Those that it is inlined into, innermost first and then NULL. NULL if there are none. */
	const struct frame *const *callers;
	uint64_t ip; /* in the process; for an unwound caller, its return address less one */
	uint64_t sp; /* 0 unless it was unwound */
	struct binary *binary;
	const struct runtime *runtime; /* these two are its site's */
	uint32_t kind;
	enum fate fate;
};

enum stack_end {
	STACK_AS_RECORDED, /* the kernel walked it, or there is none */
	STACK_WHOLE,
	STACK_DUMP_SHORT,
	STACK_JOINED, /* the dump ended, but a runtime's walker gave all the scripts beyond it */
	STACK_LOST,
	STACK_END_COUNT
};

/* Innermost first. */
struct raw_stack {
	size_t count;
	enum stack_end end;
	bool at_kernel_limit; /* the kernel stopped walking it at its greatest depth */
	struct raw_frame items[FRAMES_MAX];
};

/* A frame that stands for no machine code, or one that was named apart from its address. */
static inline struct raw_frame raw_frame_of(const struct frame *frame, uint64_t ip, uint64_t sp)
{
	return (struct raw_frame){ .frame = frame, .ip = ip, .sp = sp, .fate = FATE_NAMED };
}

/* Whether a source or a walker has named it as a function of this language. */
static inline bool raw_frame_runs(const struct raw_frame *frame, const struct language *language)
{
	return frame->fate == FATE_NAMED && frame->frame->function->language == language;
}

/* In a full stack it takes the place of the outermost frame. */
static inline struct raw_frame *raw_stack_append(struct raw_stack *stack, struct raw_frame frame)
{
	stack->count -= stack->count == FRAMES_MAX;
	stack->items[stack->count] = frame;
	return &stack->items[stack->count++];
}

#endif
