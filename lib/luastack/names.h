/* How the functions and chunks of any Lua are spelt. */
#ifndef PERFMAP_LUASTACK_NAMES_H
#define PERFMAP_LUASTACK_NAMES_H

#include "lib/base/text.h"
#include "lib/map/timeline.h"

/* So much of a chunk's name is read, since it may be the whole source. */
#define LUA_MAX_CHUNK_BYTES MIB

struct lua_function {
	struct span name;  /* empty if it has none */
	struct span chunk; /* as the VM has it; empty for a built-in */
	uint32_t first_line;
};

/* Adds the chunk's name as people know it: a file, or the beginning of the source itself. */
void lua_add_file(struct text *out, struct span chunk);

/*
 * Adds a name for the chunk that may be stored: it shows the same, but holds no other part of the
 * source. Where the source is cut, a digest of it keeps chunks that start alike apart.
 */
void lua_add_safe_chunk(struct text *out, struct span chunk);

/* Adds "Lua:~total app/cart.lua:41", or its spelling in a trace if `trace` is not 0. */
void lua_add_name(struct text *out, const struct lua_function *function, uint32_t trace);

/* The name and its parts, with no address. They point into the two texts, which are replaced. */
struct code lua_code(const struct lua_function *function, uint32_t trace, struct text *name,
		     struct text *file);

#endif
