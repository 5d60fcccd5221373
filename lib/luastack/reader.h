/* Finds the Lua stack of a sample, in a file that is in memory or mapped. */
#ifndef PERFMAP_LUASTACK_READER_H
#define PERFMAP_LUASTACK_READER_H

#include "lib/luastack/luastack.h"

struct luastack_reader {
	struct stackfile file;
	VEC(struct luastack_function) functions; /* number N is at N - 1 */
	VEC(struct luastack_burst) bursts;
	VEC(struct luastack_jit) jits;
	VEC(struct luastack_blacklisted) blacklisted;
};

/* Fails for another kind of file or version. A damaged file gives the records before the damage. */
bool luastack_reader_init(struct luastack_reader *reader, struct span file, struct error *err);
/* The same for a regular file, whose descriptor stays the caller's. */
bool luastack_reader_open(struct luastack_reader *reader, int fd, struct error *err);
/* Also after a failure. Safe on all zeroes. */
void luastack_reader_deinit(struct luastack_reader *reader);

/* Each function in `frames` is LUASTACK_CFRAME or one of the reader's. */
bool luastack_find(struct luastack_reader *reader, const struct stackfile_query *query,
		   struct luastack *stack, struct luastack_frame frames[LUASTACK_MAX_FRAMES]);

/* The bytes that a stack stands for in the whole recording; 0 if its burst was never finished. */
uint64_t luastack_allocated(const struct luastack_reader *reader, const struct luastack *stack);

#endif
