/*
 * Finds a VM, and what differs between builds of LuaJIT, with no symbols and no table of versions.
 * The interpreter is written in assembly, so its own bytes give the offsets, whatever the compiler.
 */
#ifndef PERFMAP_LUAJIT_DISCOVER_LAYOUT_H
#define PERFMAP_LUAJIT_DISCOVER_LAYOUT_H

#include "lib/luajit/journal_records.h"
#include "lib/remote/memory.h"

/* Offsets in a string. */
struct string_shape {
	uint32_t key;
	uint32_t text;
};

struct layout {
	struct luajit_interpreter interpreter;
	/* Offsets from a global_State. Those of the compiler are 0 in a build that has none. */
	uint32_t allocator;
	uint32_t dispatch;
	uint32_t state;
	uint32_t current_thread;
	uint32_t jit_base;
	uint32_t traces;
	int32_t state_in_c; /* the negative states above this one are the interpreter's */
	struct string_shape string;
};

/* A lua_State and a global_State are allocated together, once for each VM. */
struct vm_address {
	uint64_t main_thread;
	uint64_t global;
	bool gc64;
};

/* The global state follows the main thread, which forks of LuaJIT have extended. */
#define LAYOUT_MIN_THREAD_BYTES 48U
#define LAYOUT_MAX_THREAD_BYTES 304U
/* How far into a global_State its references to the main thread and the registry may lie. */
#define LAYOUT_GLOBAL_HEAD 600U

bool layout_check_vm(struct memory *memory, uint64_t main_thread, bool gc64, struct vm_address *vm);

bool layout_discover(struct memory *memory, const struct vm_address *vm, struct layout *layout);

/* Whether this VM is run by the layout's interpreter. */
bool layout_fits(struct memory *memory, const struct vm_address *vm, const struct layout *layout);

/*
 * Fills in all that comes from the interpreter's code. `last_entry` is the offset of the last
 * routine that the dispatch table names. The start, `gc64` and `dispatch` are already set.
 */
bool layout_read_interpreter(const uint8_t *code, size_t size, size_t last_entry,
			     struct layout *layout);

#endif
