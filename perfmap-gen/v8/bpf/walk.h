/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The state of one walk, and sending what it finds. */
#ifndef PERFMAP_V8_BPF_WALK_H
#define PERFMAP_V8_BPF_WALK_H

#include "perfmap-gen/v8/bpf/protocol.h"

#include "lib/follow/bpf/walker.h"

/* The sampled thread's registers, by their use. */
struct machine {
	uint64_t ip, sp, fp, link, callee, thread_pointer;
};

#include "perfmap-gen/v8/bpf/cpu.h"

/* How much is read of each object. */
#define CLOSURE_WORDS 7
#define SHARED_WORDS 8
#define SCRIPT_WORDS 9
#define OBJECT_WORDS 16
#define FRAME_WORDS 10
#define SCAN_WORDS 64U

#define KNOWN_MAPS 16
#define KNOWN_CLOSURES 16
#define SEEN_FUNCTIONS 16384

enum {
	FUNCTION_NONE,
	FUNCTION_BUILTIN,
	FUNCTION_OF_SCRIPT,
};

struct known_map {
	uint64_t map;
	uint64_t type;
};

struct known_closure {
	uint64_t closure;
	struct walker_function function;
};

struct walk {
	struct walker_layout vm;
	struct machine machine;

	uint64_t fp;	  /* the next frame, or 0 while one is scanned for */
	uint64_t scanned; /* no frame is looked for at or below this address */
	uint32_t frames;
	uint32_t chain; /* how many frames in a row have led to this one */
	uint32_t last_kind;
	uint64_t pc;
	bool has_function;
	bool has_scanned;
	bool has_left_v8;
	bool wake;
	uint64_t frame[FRAME_WORDS];
	uint64_t block[2 + SCAN_WORDS];

	uint64_t object[OBJECT_WORDS];
	struct walker_function function;
	uint64_t context;
	uint32_t context_type;
	uint64_t promise; /* the next one to follow, or what leads to it */

	struct {
		uint64_t script;
		int64_t script_id;
		struct known_map maps[KNOWN_MAPS];
		struct known_closure closures[KNOWN_CLOSURES];
	} known; /* for this walk only, since objects move */

	uint32_t count; /* of the entries in `out` */
	bool has_lost_piece;
	struct walker_entries out;
};

struct seen {
	uint64_t functions[SEEN_FUNCTIONS];
};

WALKER_MAP(walks, BPF_MAP_TYPE_PERCPU_ARRAY, 1, struct walk);
WALKER_MAP(seen, BPF_MAP_TYPE_ARRAY, 1, struct seen);

/* `slots` is a power of two. */
static __always_inline uint64_t slot_of(uint64_t key, uint64_t slots)
{
	uint64_t slot = key * 0x9e3779b97f4a7c15 >> 40;

	barrier_var(slot);
	return slot & (slots - 1);
}

static __noinline void emit(struct walk *walk, uint32_t kind, uint32_t place)
{
	struct walker_entry *entry;

	if (walk->count == WALKER_BATCH) {
		walk->out.piece.header.type = WALKER_ENTRIES;
		walk->has_lost_piece |= bpf_ringbuf_output(&records, &walk->out, sizeof(walk->out),
							   BPF_RB_NO_WAKEUP) != 0;
		walk->out.piece.number++;
		walk->count = 0;
	}
	entry = &walk->out.entries[walk->count++ % WALKER_BATCH];
	entry->function = walk->function;
	entry->place = place;
	entry->kind = (uint16_t)kind;
	entry->is_linked = walk->chain != 0;
}

#endif
