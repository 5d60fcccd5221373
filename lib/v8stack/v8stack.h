/*
 * The stacks that perfmap-v8 writes and the symbolizer reads: what follows the common head of each
 * record of lib/follow/stackfile.h. perfmap-formats(5) has the bytes.
 *
 * A stack is kept as the few words that an unwinder can need: pointers into code and into the stack
 * itself, and the slots that tell V8's frames apart. So it is small, and holds none of the
 * program's data.
 */
#ifndef PERFMAP_V8STACK_V8STACK_H
#define PERFMAP_V8STACK_V8STACK_H

#include "lib/follow/stackfile.h"

#define V8STACK_MAGIC "PMV8STAK"
#define V8STACK_VERSION 1
#define V8STACK_MAX_WORDS (MIB / sizeof(uint64_t))
#define V8STACK_MAX_AWAITERS 128U
/* Stands for a word that was not kept. It is no address, no object, and not the 0 of a root. */
#define V8STACK_FILLER 2

/* A record that says that a process is followed. */
#define V8STACK_PROCESS 1

enum v8stack_flag {
	V8STACK_CUT = 1, /* the stack goes on above its words */
};

struct v8stack {
	uint32_t words;	  /* from the stack pointer up */
	uint32_t resumer; /* the word that the frame pointer of the resuming builtin points at */
	/* What tells this turn of the event loop from others; see perfmap-formats(5). */
	uint32_t above_hash;
	uint32_t frame_hash;
	uint16_t flags;
	uint16_t awaiter_count;
};

/* Adds the kept words of one stack, in rising order. Start with all zeroes and the stack pointer.
 */
struct v8stack_words {
	struct text bytes;
	uint64_t sp;
	uint32_t next;
};

void v8stack_keep(struct v8stack_words *words, uint32_t index, uint64_t value);

void v8stack_add_process(struct text *out, uint32_t pid);

/* `awaiters` are the addresses of the bytecodes at which they wait, innermost first. */
void v8stack_add(struct text *out, const struct stackfile_head *head, const struct v8stack *stack,
		 const uint64_t *awaiters, const struct v8stack_words *words);

/* Reads up to the words. */
bool v8stack_read(struct cursor *in, struct v8stack *stack, uint64_t awaiters[V8STACK_MAX_AWAITERS],
		  struct error *err);
/* Reads the rest into `stack->words` words. */
bool v8stack_read_words(struct cursor *in, const struct v8stack *stack, uint64_t sp,
			uint64_t *words, struct error *err);

/* For stackfile_open(), whose context is a struct u64map that gets the PIDs as its keys. */
extern const struct stackfile_format v8stack_format;

#endif
