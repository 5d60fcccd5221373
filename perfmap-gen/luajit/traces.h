/* A VM's compiled traces, and which Lua frames each piece of their machine code stands for. */
#ifndef PERFMAP_LUAJIT_TRACES_H
#define PERFMAP_LUAJIT_TRACES_H

#include "perfmap-gen/luajit/functions.h"

struct trace_frame {
	struct function *function; /* NULL for a built-in */
	uint32_t index;		   /* of the instruction, or the built-in's id */
};

/* The code from this offset to the next place's. */
struct trace_place {
	uint32_t offset;
	uint32_t first_frame; /* innermost first; the last is the frame that is on the Lua stack */
	uint32_t frame_count;
	bool after_tail_call; /* so that last frame has another function than the stack says */
	bool after_call;      /* its innermost function has just made a call */
	bool at_return;	      /* or is about to return */
};

struct trace {
	uint64_t identity;
	uint64_t address;
	uint64_t code;
	uint32_t size;
	uint32_t stack_adjust;
	uint32_t number;
	uint32_t parent_exit; /* at which a side trace is entered */
	struct trace_frame start;
	bool is_decoded;
	bool is_listed; /* the journal has it */
	uint64_t since; /* when it came; the caller sets this */
	VEC(struct trace_place) places;
	VEC(struct trace_frame) frames;
	OBJECT_ALIGNED uint8_t header[LJ_TRACE_MAX_BYTES];
};

struct traces {
	VEC(struct trace *) by_number; /* with NULL in the gaps */
	VEC(struct trace *) gone;      /* since the caller last emptied this */
	uint32_t next_check;
};

void traces_deinit(struct traces *traces);
void traces_free_gone(struct traces *traces);

/* Brings the list up to date, and says whether it changed. */
bool traces_update(struct traces *traces, struct functions *functions, const struct heap *heap,
		   uint64_t global);

/* The place of an address in the trace's code, or NULL if the trace does not tell. */
const struct trace_place *trace_place_at(const struct trace *trace, uint64_t address);

/* Those below serve traces_update(). This one fills `places` and `frames`. */
void trace_decode_snapshots(struct trace *trace, const struct traces *traces,
			    struct functions *functions, const struct heap *heap, uint64_t global);

#define TRACE_NO_OFFSET UINT32_MAX

/* For VMs that do not record it: where each snapshot's first guard is, or TRACE_NO_OFFSET. */
void trace_find_guards(const struct trace *trace, const struct traces *traces,
		       struct memory *memory, uint32_t *offsets, uint32_t count);

bool trace_has_guard(const uint8_t *code, size_t size);

/* Gives each call to C a place of its own, where the snapshots tell more than the one around it. */
void trace_place_calls(struct trace *trace, const struct heap *heap);

#endif
