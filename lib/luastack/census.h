/* --stacks, for any Lua: counts coroutines by where they stand, and prints the result. */
#ifndef PERFMAP_LUASTACK_CENSUS_H
#define PERFMAP_LUASTACK_CENSUS_H

#include "lib/base/stacks.h"
#include "lib/luastack/names.h"

/* All zeroes is an empty one. Running out of memory is reported by census_print(). */
struct census {
	struct stacks stacks;
	VEC(uint32_t) frames; /* of the coroutine at hand */
	struct text name;
	bool failed;
};

void census_deinit(struct census *census);

/* Adds the next frame outwards, as "Lua:wait app.lua:12" with the line at which it stands. */
void census_add_function(struct census *census, const struct lua_function *function, uint32_t line);
/* The same for a frame such as "[running]". */
void census_add_mark(struct census *census, const char *mark);
/* Counts the coroutine whose frames were added, if it has any, or else forgets them. */
void census_end_stack(struct census *census, bool keep);

/* Folded, or else the commonest stack first, each with its innermost frame on top. */
bool census_print(const struct census *census, bool folded, FILE *out, struct error *err);

#endif
