/*
 * A Lua function has no name of its own. We take that of the local variable which its definition
 * fills, or else of the first table key or upvalue that holds it, nearest to the registry first.
 */
#ifndef PERFMAP_LUA_VM_NAMING_H
#define PERFMAP_LUA_VM_NAMING_H

#include "lib/base/strset.h"
#include "perfmap-gen/lua/vm/objects.h"

/* One look at a process's heap. All zeroes, with `reader`, is an empty one. */
struct naming {
	struct reader reader;
	VEC(uint64_t) protos; /* all that were met, named or not */

	/* The rest is private. */
	struct strset names;
	struct u64map by_function; /* from a Proto or a C function to its name */
	struct u64map registered;  /* from a Proto to its library and name in Redis, a half each */
	struct u64map seen;
	VEC(struct pending) queue;
	size_t next;
	uint64_t registry; /* the Table of the state at hand */
	const struct table_layout *tables;
	uint64_t nodes; /* read so far */
	struct text key;
};

void naming_deinit(struct naming *naming);

/* Names what a state's registry leads to. False if the registry is not laid out as we expect. */
bool naming_add_state(struct naming *naming, uint64_t global);

/* The same for a function that was running. Its closure may be gone by now. */
void naming_add_function(struct naming *naming, uint64_t proto, uint64_t closure);

/* Empty if it has none. A C function's is that of its library too, as in "string.gsub". */
struct span naming_find(const struct naming *naming, uint64_t function);

/* If Redis has registered the function, this puts its library's name in the chunk of `proto`. */
void naming_set_library(const struct naming *naming, uint64_t function, struct proto *proto);

#endif
