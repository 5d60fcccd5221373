/*
 * Which function made a trace's call to C. It matters more than any other instruction's, since all
 * of the callee's time, or all that it waits or writes, goes to that function.
 *
 * The snapshot before a call may be of any function that ran earlier. But the compiler takes one
 * just after each call through the FFI, and keeps it if a guard follows. A loop's body has lost
 * most of its guards, so its calls are matched with those of the first iteration, which precedes
 * it.
 */
#include "perfmap-gen/luajit/traces.h"

#define CALL_NEAR 0xe8
#define CALL_NEAR_BYTES 5U
#define CALL_INDIRECT 0xff
#define CALL_REGISTER 0xd0 /* with the register in the low three bits */
#define CALL_REGISTER_BYTES 2U
/* Between a call and the next snapshot's code, registers are only moved and reloaded. */
#define MAX_GAP_BYTES 64U
#define MAX_CALLS 512U

struct call {
	uint32_t end;		   /* the offset of its return address */
	uint64_t target;	   /* 0 for all calls through a register */
	struct trace_place *after; /* the snapshot that was taken for it, or NULL */
	struct trace_place place;
	bool is_placed;
};

struct calls {
	struct call items[MAX_CALLS];
	size_t count;
};

/* Bytes that only look like a call do no harm: no sample returns to them. */
static void find_calls(const struct trace *trace, const uint8_t *code, struct calls *calls)
{
	calls->count = 0;
	for (uint32_t at = 0; at < trace->size && calls->count < MAX_CALLS; at++) {
		const uint32_t left = trace->size - at;
		struct call call = { 0 };
		int32_t distance;

		if (left >= CALL_NEAR_BYTES && code[at] == CALL_NEAR) {
			memcpy(&distance, code + at + 1, sizeof(distance));
			call.end = at + CALL_NEAR_BYTES;
			call.target = trace->code + call.end + (uint64_t)(int64_t)distance;
		} else if (left >= CALL_REGISTER_BYTES && code[at] == CALL_INDIRECT &&
			   (code[at + 1] & 0xf8) == CALL_REGISTER) {
			call.end = at + CALL_REGISTER_BYTES;
		}
		if (call.end)
			calls->items[calls->count++] = call;
	}
}

/* Guards before the one that we want mean that more Lua code ran in between. */
static struct trace_place *place_after(struct trace *trace, const uint8_t *code, uint32_t end)
{
	vec_for_each(place, &trace->places) {
		if (place->offset < end)
			continue;
		if (!place->after_call || !place->frame_count ||
		    place->offset - end > MAX_GAP_BYTES)
			return NULL;
		return trace_has_guard(code + end, place->offset - end) ? NULL : place;
	}
	return NULL;
}

/* If the call was the function's last act, the code after it is the caller's. */
static void pass_return(const struct trace *trace, struct trace_place *place)
{
	if (!place->at_return || place->frame_count < 2)
		return;
	do {
		place->first_frame++;
		place->frame_count--;
	} while (place->frame_count > 1 && !trace->frames.items[place->first_frame].function);
	place->at_return = place->after_call = false;
}

static void place_by_snapshots(struct trace *trace, const uint8_t *code, struct calls *calls)
{
	for (struct call *call = calls->items; call < calls->items + calls->count; call++) {
		call->after = place_after(trace, code, call->end);
		call->is_placed = call->after;
		if (call->after)
			call->place = *call->after;
	}
	for (struct call *call = calls->items; call < calls->items + calls->count; call++) {
		if (call->after)
			pass_return(trace, call->after);
	}
}

/* The call of the first iteration that has the same rank among the calls of the same function. */
static const struct call *twin_of(const struct calls *calls, const struct call *call, uint32_t loop)
{
	const struct call *first[MAX_CALLS];
	size_t first_count = 0, body_count = 0, rank = 0;

	for (const struct call *other = calls->items; other < calls->items + calls->count;
	     other++) {
		if (other->target != call->target)
			continue;
		if (other == call)
			rank = body_count;
		if (other->end <= loop)
			first[first_count++] = other;
		else
			body_count++;
	}
	return rank < first_count && first_count == body_count ? first[rank] : NULL;
}

static void place_by_twins(const struct trace *trace, struct calls *calls, uint32_t loop)
{
	for (struct call *call = calls->items; call < calls->items + calls->count; call++) {
		const struct call *twin = call->end > loop ? twin_of(calls, call, loop) : NULL;
		const struct trace_place *place;

		if (!twin)
			continue;
		place = twin->is_placed ? &twin->place
					: trace_place_at(trace, trace->code + twin->end - 1);
		call->is_placed = place;
		if (place)
			call->place = *place;
	}
}

/* A caller's address is the last byte of its call, so that byte gets the place. */
static void insert_place(struct trace *trace, const struct call *call)
{
	struct trace_place *places;
	size_t at = 0;

	if (!vec_reserve(&trace->places, trace->places.count + 2))
		return;
	places = trace->places.items;
	while (at < trace->places.count && places[at].offset < call->end)
		at++;
	if (!at)
		return;
	memmove(places + at + 2, places + at, (trace->places.count - at) * sizeof(*places));
	trace->places.count += 2;
	places[at] = call->place;
	places[at].offset = call->end - 1;
	places[at + 1] = places[at - 1];
	places[at + 1].offset = call->end;
}

void trace_place_calls(struct trace *trace, const struct heap *heap)
{
	const uint32_t loop = lj_u32(trace->header + LJ_TRACE_LOOP_OFFSET(heap_is_gc64(heap)));
	AUTO_FREE uint8_t *code = memory_copy(heap->memory, trace->code, trace->size);
	struct calls calls;

	if (!code || !trace->places.count)
		return;
	find_calls(trace, code, &calls);
	place_by_snapshots(trace, code, &calls);
	if (loop)
		place_by_twins(trace, &calls, loop);
	for (size_t i = 0; i < calls.count; i++) {
		if (calls.items[i].is_placed)
			insert_place(trace, &calls.items[i]);
	}
}
