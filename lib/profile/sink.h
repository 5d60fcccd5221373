/* What takes the samples of recordings. Each function fails only when memory runs out. */
#ifndef PERFMAP_PROFILE_SINK_H
#define PERFMAP_PROFILE_SINK_H

#include "lib/symbolize/symbolize.h"

/* Whose a sample is. */
struct origin {
	uint32_t event; /* in struct events */
	uint32_t pid, tid;
	const char *process_name, *thread_name;
};

struct weighing {
	uint64_t handle; /* of the stack */
	uint64_t time;	 /* of the sample, or of the start of a wait, by the recording's clock */
	uint64_t weight;
	uint8_t turn;	/* as in struct stack */
	bool preempted; /* it was a wait for a CPU */
};

#define PREEMPTED_FRAME "[preempted]"

/* A stack and its weight come apart, since the length of a wait is known only when it ends. */
struct sink {
	void *context;
	/* Comes before each recording's samples. Frames' ids start again with each symbolizer. */
	bool (*begin)(void *context, struct symbolizer *symbolizer);
	/* Keeps a stack, which it may change, and gives it a handle. */
	bool (*keep)(void *context, const struct origin *origin, struct stack *stack,
		     uint64_t *handle);
	bool (*weigh)(void *context, const struct weighing *weighing);
	/* Comes after each recording's samples. It may be NULL. */
	bool (*end)(void *context, struct symbolizer *symbolizer);
};

#endif
