/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The state of one walk, and the maps. The state lives in a map, not on the stack: the verifier
 * does not track values there, so it checks each loop's body once.
 */
#ifndef PERFMAP_LUAJIT_BPF_WALK_H
#define PERFMAP_LUAJIT_BPF_WALK_H

#include "lib/luajit/cpu.h"
#include "perfmap-gen/luajit/bpf/protocol.h"

#include "lib/follow/bpf/walker.h"

#define MAX_SAVED_WORDS 32 /* a power of two, so that the verifier sees the bound of an index */
#define MAX_SEEN 65536
#define RECENTLY_SEEN 512U

/* A lua_State that is running. */
struct thread {
	uint64_t address;
	uint64_t global;
	uint64_t cframe;
	uint64_t base;
	uint64_t stack_start;
	uint64_t stack_end;
};

/* A frame on a Lua stack. */
struct frame {
	uint64_t link;
	uint64_t closure;
	uint64_t proto; /* this and all below but the id are set for a Lua function */
	uint64_t shape;
	uint64_t chunk;
	uint32_t first_line;
	uint32_t bytecode_size;
	uint32_t id;
};

struct allocator_call {
	uint64_t address;
	uint64_t old_size;
	uint64_t new_size;
};

/* Where a walk starts, and then where it is. */
struct position {
	uint64_t base;
	uint64_t pc;   /* the frame's next instruction, if known */
	uint64_t link; /* replaces the frame's own, which is not written yet or no longer */
	uint32_t pc_is_certain;
	uint32_t slot; /* with such a pc, that of its call */
	uint32_t depth;
	uint32_t is_emitted; /* so that only its link is left to follow */
};

struct walk {
	struct walker_layout vm;
	struct thread thread;
	struct frame frame;
	struct position at;
	uint64_t base_register, pc_register;
	uint64_t other_register; /* which, and what for, is up to the CPU */
	/* Wherever the interpreter's base and pc may be while a helper runs. */
	uint64_t saved[MAX_SAVED_WORDS];
	uint64_t cursor; /* on the C stack */
	uint64_t limit;
	uint32_t frames;
	uint32_t outcome;
	uint32_t wake;
	uint32_t found;
	uint64_t recent[RECENTLY_SEEN]; /* keys of `seen`, kept from walk to walk */
	uint64_t call_site_era;		/* kept from walk to walk */
	uint64_t last_chunk, last_chunk_key;
	uint64_t object[LJ_PROTO_MAX_BYTES / sizeof(uint64_t)];
	struct views views;
	struct walker_stack out;
};

WALKER_MAP(walks, BPF_MAP_TYPE_PERCPU_ARRAY, 1, struct walk);

/* The functions and traces that user space has been told of. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, MAX_SEEN);
	__type(key, uint64_t);
	__type(value, uint8_t);
} seen SEC(".maps");

/*
 * The start of an object on the heap, or NULL. It lasts until the next call. Objects lie far apart,
 * so a view would fetch a dozen cache lines from memory for the sake of one.
 */
static __always_inline const uint8_t *peek(struct walk *walk, uint64_t address, uint32_t size)
{
	return lj_is_address(address) && fetch(walk->object, size, address)
		       ? (const uint8_t *)walk->object
		       : NULL;
}

static __always_inline uint64_t peek_u64(struct walk *walk, uint64_t address)
{
	return peek(walk, address, sizeof(uint64_t)) ? walk->object[0] : 0;
}

static __always_inline uint64_t view_ref(struct walk *walk, uint64_t address)
{
	const uint64_t word = view_u64(&walk->views, address);

	return walk->vm.gc64 ? word : (uint32_t)word;
}

static __always_inline bool in_interpreter(const struct walk *walk, uint64_t address)
{
	return address >= walk->vm.interpreter_start && address < walk->vm.interpreter_end;
}

static __always_inline void emit(struct walk *walk, uint32_t kind, uint64_t value, uint32_t detail)
{
	uint64_t count = walk->out.count;

	if (count >= WALKER_MAX_ENTRIES)
		return;
	walk->out.entries[count] = (struct walker_entry){ value, detail, kind };
	walk->out.count = (uint32_t)count + 1;
}

/* A fork has its parent's identities, but is introduced to them separately. */
static __always_inline bool was_seen(struct walk *walk, uint64_t identity)
{
	uint64_t key = lj_mix(identity, walk->out.header.pid);
	uint64_t *recent = &walk->recent[key % RECENTLY_SEEN];

	if (*recent != key && !bpf_map_lookup_elem(&seen, &key))
		return false;
	*recent = key;
	return true;
}

static __always_inline void set_seen(struct walk *walk, uint64_t identity)
{
	uint64_t key = lj_mix(identity, walk->out.header.pid);
	uint8_t yes = 1;

	bpf_map_update_elem(&seen, &key, &yes, BPF_ANY);
	walk->wake = true;
}

#endif
