/* Which function is running at each offset of a piece of code, and where in its source. */
#ifndef PERFMAP_V8_POSITIONS_H
#define PERFMAP_V8_POSITIONS_H

#include "lib/base/vec.h"
#include "lib/v8/objects.h"

/* Far more than V8's budget for inlining allows. */
#define V8_CALLS_MAX 1024

struct v8_position {
	uint32_t call;	 /* an index in `calls` */
	uint32_t source; /* an offset in that function's script, plus 1; 0 if it is unknown */
};

/* The first is the code's own function. Each other is an inlined one, after its caller. */
struct v8_call {
	struct v8_function function;
	struct v8_position from;
};

/* Holds up to the next one. */
struct v8_range {
	uint32_t offset;
	struct v8_position position;
};

/* All zeroes is an empty one. */
struct v8_positions {
	VEC(struct v8_call) calls;
	VEC(struct v8_range) ranges; /* none if V8 has kept no table */
};

/* False if a check fails. */
bool v8_positions_read(struct v8_heap *heap, const struct v8_function *function,
		       const struct v8_instructions *code, struct v8_positions *out);
void v8_positions_deinit(struct v8_positions *positions);

#endif
