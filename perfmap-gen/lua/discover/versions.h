/* Where each version of Lua keeps what we read, in a 64-bit build with the default luaconf.h. */
#ifndef PERFMAP_LUA_DISCOVER_VERSIONS_H
#define PERFMAP_LUA_DISCOVER_VERSIONS_H

#include "perfmap-gen/lua/bpf/protocol.h"

/* The chunk name that Redis gives to every library of FUNCTION LOAD. */
#define REDIS_LIBRARY_CHUNK "@user_function"

struct code_range {
	uint64_t start, size;
};

struct table_layout {
	uint16_t log_size, metatable, nodes;
};

struct version {
	uint16_t number; /* 543 serves 5.4.3 and later releases of 5.4 */
	struct call_layout calls;

	uint16_t status; /* in lua_State */
	/* CallInfo's `extra`. Only 5.2 and 5.3 move a call's `func` when it yields, and save it
	 * there. */
	uint16_t yielded_function;
	uint16_t registry; /* in global_State */
	/* In Proto: each array, and then its length. Only 5.4 and later have absolute lines. */
	uint16_t children, child_count, lines, line_count, locals, local_count, upvalues,
		upvalue_count;
	uint16_t absolute_lines, absolute_line_count;
	uint16_t upvalue_name_size;
	uint16_t closure_upvalues, upvalue_pointer;
	/* The second is for builds that differ, or all zeroes. The registry shows which holds. */
	struct table_layout tables[2];
	uint16_t node_size, key_value, key_type;
	uint16_t opcode_bits, op_call, op_closure;
	/* An error that only luaV_execute() raises, by which it is found without symbols. */
	const char *message;
};

/* By 100 * major + 10 * minor + patch, where the patch is at most 9. NULL if it is not served. */
const struct version *version_find(unsigned int number);

#endif
