/* Finds the Lua stack of a sample, in a file that is in memory or mapped. */
#ifndef PERFMAP_LUASTACK_READER_H
#define PERFMAP_LUASTACK_READER_H

#include "lib/base/vec.h"
#include "lib/luastack/luastack.h"

/* Every stack before this offset ended no later than this time. */
struct luastack_mark {
	uint64_t time;
	size_t offset;
};

struct luastack_reader {
	void *mapping; /* of the whole file, if we made one */
	size_t mapped;
	uint32_t finds;
	struct span file;			 /* as far as its records are sound */
	VEC(struct luastack_function) functions; /* number N is at N - 1 */
	VEC(struct luastack_mark) marks;
	uint64_t stacks;
	uint64_t dropped;
	bool finished;	     /* its writer closed it */
	struct error damage; /* why the rest is not used, if its text is not empty */
};

/* What a sample says of itself. `ip` and `sp` are of user mode, and 0 if it lacks them. */
struct luastack_query {
	uint64_t time;
	uint64_t ip;
	uint64_t sp;
	uint32_t tid;
	bool follows_walk; /* as a tracepoint's sample does; a counter's may come before or after */
};

/* Fails for another kind of file or version. A damaged file gives the records before the damage. */
bool luastack_reader_init(struct luastack_reader *reader, struct span file, struct error *err);
/* The same for a regular file, whose descriptor stays the caller's. */
bool luastack_reader_open(struct luastack_reader *reader, int fd, struct error *err);
/* Also after a failure. Safe on all zeroes. */
void luastack_reader_deinit(struct luastack_reader *reader);

/* Each function in `frames` is LUASTACK_CFRAME or one of the reader's. */
bool luastack_find(struct luastack_reader *reader, const struct luastack_query *query,
		   struct luastack *stack, struct luastack_frame frames[LUASTACK_MAX_FRAMES]);

#endif
