/* What we have learnt of a target's Lua functions. It stays true after a function is collected. */
#ifndef PERFMAP_LUAJIT_VM_FUNCTIONS_H
#define PERFMAP_LUAJIT_VM_FUNCTIONS_H

#include "lib/base/hash.h"
#include "lib/base/vec.h"
#include "perfmap-gen/luajit/vm/proto.h"

#define FUNCTIONS_MAX 2000000U
#define FUNCTION_MAX_NAME 128U

/* A Lua function has no name of its own. Of the names that hold it, the later kind is better. */
enum name_source {
	NAME_NONE,
	NAME_IMPORT,  /* a variable of another file */
	NAME_FIELD,   /* a key of any table */
	NAME_EXPORT,  /* a global, or a key of a module */
	NAME_LOCAL,   /* a variable at the top level of its own file */
	NAME_SHARED,  /* none: its closures have different names, as those from a factory do */
	NAME_DEFINED, /* what its definition was assigned to */
};

struct function {
	uint64_t identity;
	uint64_t address;
	uint32_t size; /* 0 if it was gone before we could read it */
	uint32_t instructions;
	uint32_t first_line;
	uint32_t *lines; /* by instruction, or NULL */
	char *chunk;	 /* from lua_add_safe_chunk() */
	char *name;	 /* or NULL */
	enum name_source name_source;
	uint64_t closure;	 /* that has this name, or 0 if the name is the definition's */
	bool is_nested;		 /* we have read the function that defines it */
	bool is_pinned;		 /* a trace or a stack refers to it, so it is never freed */
	bool is_changed;	 /* it is in the list of changes */
	bool is_listed;		 /* the journal has it, so `since` stays */
	uint64_t since;		 /* when it came, or 0 once it has gone */
	uint64_t seen;		 /* when it was last known to be there */
	uint32_t blacklisted;	 /* how many of its places the file of stacks has as such */
	uint64_t interpreted_in; /* the VM in which a sample has found it so since the last check */
	uint32_t number;	 /* in the file of stacks, or 0 */
};

struct functions {
	struct u64map by_identity;
	VEC(struct function *) changes; /* new, back again or renamed; the publisher empties this */
	uint64_t now;			/* what the functions that are found are stamped with */
};

void functions_deinit(struct functions *functions);

struct function *functions_find(const struct functions *functions, uint64_t identity);
/* `for (size_t at = 0; (function = functions_next(functions, &at));)` */
struct function *functions_next(const struct functions *functions, size_t *at);

/* The function whose prototype is there now, or NULL. Those that it defines are learnt too. */
struct function *functions_learn(struct functions *functions, const struct heap *heap,
				 uint64_t address);
/* For one that has gone already. */
struct function *functions_add_lost(struct functions *functions, uint64_t identity,
				    struct span chunk, uint32_t first_line);

/* Says that it has gone. It is freed unless something refers to it. */
void functions_retire(struct functions *functions, struct function *function);

void functions_offer_name(struct functions *functions, struct function *function, struct span name,
			  enum name_source source);
/* The same, for a name that holds one of its closures. */
void functions_offer_closure(struct functions *functions, struct function *function,
			     uint64_t closure, struct span name, enum name_source source);

static inline bool function_is_builtin(const struct function *function)
{
	return function->first_line == LJ_LINE_BUILTIN;
}

static inline struct lua_function function_spelling(const struct function *function)
{
	return (struct lua_function){
		.name = span_of(function->name ? function->name : ""),
		.chunk = span_of(function_is_builtin(function) ? "" : function->chunk),
		.first_line = function_is_builtin(function) ? 0 : function->first_line,
	};
}

/* 0 if it is not known. */
static inline uint32_t function_line(const struct function *function, uint32_t index)
{
	return function->lines && index < function->instructions ? function->lines[index] : 0;
}

/* Whether it reads as a variable's name, and not as data or a cache key. */
bool is_identifier(struct span name);

#endif
