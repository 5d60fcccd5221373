/* Redis keeps the names of the functions of FUNCTION LOAD in its own memory, and not in Lua's. */
#ifndef PERFMAP_LUA_VM_REDIS_H
#define PERFMAP_LUA_VM_REDIS_H

#include "perfmap-gen/lua/vm/objects.h"

struct redis_function {
	struct span name, library;
	uint32_t reference; /* its key in the registry */
};

typedef void redis_visitor(void *context, const struct redis_function *function);

/* Visits the functions that run in this state. It finds none unless the layout is Redis 7's. */
void redis_visit_functions(struct reader *reader, uint64_t global, redis_visitor *visit,
			   void *context);

#endif
