/* The functions that one process's stacks have had, by their numbers in the file of stacks. */
#ifndef PERFMAP_LUA_FUNCTIONS_H
#define PERFMAP_LUA_FUNCTIONS_H

#include "perfmap-gen/lua/vm/naming.h"

struct known {
	struct walker_call call; /* in which it was first met */
	struct proto proto;	 /* empty for a C function */
	uint64_t definition;	 /* a hash, or 0 */
	uint32_t number;
	uint32_t searches; /* for its name */
	bool has_name;
};

/* The file of stacks, which all processes share. */
struct numbering {
	struct text *out;
	uint32_t last;
};

/* All zeroes is an empty one. */
struct functions {
	VEC(struct known) all;
	struct u64map by_identity;   /* to an index in `all` */
	struct u64map by_definition; /* to a number in `names` */
	struct strset names;
	VEC(uint64_t) globals; /* of the states that they ran in */
	bool wants_names;
};

void functions_deinit(struct functions *functions);

/* Adds a new function to the file. The result lasts until the next call; NULL for want of memory.
 */
const struct known *functions_get(struct functions *functions, struct reader *reader,
				  const struct walker_call *call, struct numbering *numbering);

/* Searches the heap for the names that are missing, and adds them to the file. */
void functions_name(struct functions *functions, struct reader reader, struct numbering *numbering);

#endif
