/* A VM's compiled traces, and which Lua frames each piece of their machine code stands for. */
#ifndef PERFMAP_LUAJIT_TRACE_TRACES_H
#define PERFMAP_LUAJIT_TRACE_TRACES_H

#include "perfmap-gen/luajit/trace/ir.h"
#include "perfmap-gen/luajit/trace/marks.h"
#include "perfmap-gen/luajit/vm/functions.h"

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
	bool is_estimate;     /* it lies between two snapshots; the rest is for those */
	bool after_call;      /* its innermost function has just made a call */
	bool is_branch;	      /* it was taken for a comparison */
	uint16_t first_ir;
};

typedef VEC(struct trace_place) trace_place_vec;

struct trace {
	uint64_t identity;
	uint64_t address;
	uint64_t code;
	uint32_t size;
	uint32_t loop; /* the offset of its loop's body, or 0 */
	uint32_t stack_adjust;
	uint32_t number;
	uint32_t parent_exit; /* at which a side trace is entered */
	struct trace_frame start;
	bool is_decoded;
	bool is_listed; /* the journal has it */
	uint64_t since; /* when it came; the caller sets this */
	trace_place_vec places;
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

static inline bool trace_holds(const struct trace *trace, uint64_t ip)
{
	return trace && ip - trace->code < trace->size;
}

/* The one whose code holds this address, or NULL. */
const struct trace *traces_find(const struct traces *traces, uint64_t ip);

/* The place of an address in the trace's code, or NULL if the trace does not tell. */
const struct trace_place *trace_place_at(const struct trace *trace, uint64_t address);

/* Those below serve traces_update(). */
struct decoding {
	struct trace *trace;
	const struct traces *traces;
	struct functions *functions;
	const struct heap *heap;
	uint64_t global;
	const uint8_t *code;
	mark_vec marks;
	struct ir ir;
};

/* Fills `places` and `frames`. */
void trace_decode_snapshots(const struct decoding *decoding);

#define TRACE_NO_OFFSET UINT32_MAX

/* For VMs that do not record where a snapshot's code is: its first guard, or TRACE_NO_OFFSET. */
void trace_find_guards(const struct decoding *decoding, uint32_t *offsets, uint32_t count);
/* Then moves each place from that guard back to where its snapshot was taken. */
void trace_move_places_back(const struct decoding *decoding);

/* Adds places for the functions and lines that ran between the snapshots. */
void trace_share_code(const struct decoding *decoding);

/* Gives each call to C a place of its own, where the snapshots tell more than the one around it. */
void trace_place_calls(const struct decoding *decoding);

#endif
