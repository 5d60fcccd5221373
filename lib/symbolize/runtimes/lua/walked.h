/* A recording's file of Lua stacks, and the frames that its entries stand for. Any Lua may use it.
 */
#ifndef PERFMAP_SYMBOLIZE_RUNTIMES_LUA_WALKED_H
#define PERFMAP_SYMBOLIZE_RUNTIMES_LUA_WALKED_H

#include "lib/luastack/reader.h"
#include "lib/symbolize/unwind/walk.h"

/* All zeroes is one without a file. */
struct lua_walked {
	struct luastack_reader stacks;
	bool has_stacks;
	struct u64map functions; /* from a number and a trace to the function's id */
};

/* `walker` is for bundle_stacks(). A file that cannot be used costs its frames, and nothing else.
 */
void lua_walked_open(struct lua_walked *walked, struct survey *survey, const char *walker);
void lua_walked_deinit(struct lua_walked *walked);

/* `trace` is 0, or the one that the name is to show. */
const struct frame *lua_walked_frame(struct lua_walked *walked, const struct walk *walk,
				     struct luastack_frame entry, uint32_t trace);

#endif
