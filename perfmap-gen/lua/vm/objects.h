/* Reads strings and prototypes from a live Lua, whose memory may hold anything. */
#ifndef PERFMAP_LUA_VM_OBJECTS_H
#define PERFMAP_LUA_VM_OBJECTS_H

#include "lib/base/text.h"
#include "lib/remote/memory.h"
#include "perfmap-gen/lua/bpf/calls.h"
#include "perfmap-gen/lua/discover/versions.h"

/* More than Lua allows of anything in one function but instructions. */
#define PROTO_ITEMS_MAX (1U << 18)
#define PROTO_CODE_MAX (1U << 22)

#define IDENTIFIER_CHARACTERS "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

struct reader {
	struct memory *memory;
	const struct version *version;
	struct code_range redis_bss; /* as in struct interpreter */
};

CALLS_INLINE uint64_t peek(struct reader *reader, uint64_t address)
{
	return memory_integer(reader->memory, address, sizeof(uint64_t));
}

static inline uint32_t peek_int(struct reader *reader, uint64_t address)
{
	return (uint32_t)memory_integer(reader->memory, address, sizeof(uint32_t));
}

/* Replaces `out` with the string, or with nothing if there is none or it is longer than `most`. */
bool read_string(struct reader *reader, uint64_t string, size_t most, struct text *out);

/* An instruction's line, with this bit set if it is a call that stays in the same luaV_execute().
 */
#define LINE_IS_CALL (1U << 31)

/* A Lua function, as far as a stack needs it. All zeroes is an empty one. */
struct proto {
	uint64_t code;
	uint32_t code_size; /* in instructions */
	uint32_t first_line;
	struct text chunk; /* from lua_add_safe_chunk() */
	uint32_t *lines;   /* for each instruction; 0 if they were stripped */
};

bool proto_read(struct proto *proto, struct reader *reader, uint64_t address);
void proto_deinit(struct proto *proto);

/* The entry of `lines` for a saved PC, or 0. */
uint32_t proto_line(const struct proto *proto, uint64_t pc);

#endif
