/*
 * Which function made a trace's call to C. It matters more than any other instruction's, since all
 * of the callee's time, or all that it waits or writes, goes to that function.
 *
 * So the estimate is replaced where more is known. The compiler takes a snapshot just after each
 * call through the FFI, and keeps it if a guard follows. A loop's body has lost most of its guards
 * and constants, so its calls are matched with those of the first iteration, which precedes it.
 */
#include "perfmap-gen/luajit/trace/traces.h"

/* Between a call and the next snapshot's code, registers are only moved and reloaded. */
#define MAX_GAP_BYTES 64U
#define MAX_CALLS 512U

struct call {
	uint32_t end;	 /* the offset of its return address */
	uint32_t target; /* 0 for all calls through a register */
	struct trace_place place;
	bool is_placed;
};

struct calls {
	struct call items[MAX_CALLS];
	size_t count;
};

static void find_calls(const mark_vec *marks, struct calls *calls)
{
	calls->count = 0;
	vec_for_each(mark, marks) {
		if (mark->kind == MARK_CALL && calls->count < MAX_CALLS)
			calls->items[calls->count++] =
				(struct call){ .end = mark->end, .target = mark->value };
	}
}

static bool has_guard(const mark_vec *marks, uint32_t start, uint32_t end)
{
	vec_for_each(mark, marks) {
		if (mark->kind == MARK_GUARD && mark->start >= start && mark->start < end)
			return true;
	}
	return false;
}

/* Guards before the one that we want mean that more Lua code ran in between. */
static const struct trace_place *place_after(const struct decoding *decoding, uint32_t end)
{
	vec_for_each(place, &decoding->trace->places) {
		if (place->offset < end || place->is_estimate)
			continue;
		if (!place->after_call || !place->frame_count ||
		    place->offset - end > MAX_GAP_BYTES)
			return NULL;
		return has_guard(&decoding->marks, end, place->offset) ? NULL : place;
	}
	return NULL;
}

static void place_by_snapshots(const struct decoding *decoding, struct calls *calls)
{
	for (struct call *call = calls->items; call < calls->items + calls->count; call++) {
		const struct trace_place *after = place_after(decoding, call->end);

		call->is_placed = after;
		if (after)
			call->place = *after;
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

void trace_place_calls(const struct decoding *decoding)
{
	struct trace *trace = decoding->trace;
	struct calls calls;

	if (!trace->places.count)
		return;
	find_calls(&decoding->marks, &calls);
	place_by_snapshots(decoding, &calls);
	if (trace->loop)
		place_by_twins(trace, &calls, trace->loop);
	for (size_t i = 0; i < calls.count; i++) {
		if (calls.items[i].is_placed)
			insert_place(trace, &calls.items[i]);
	}
}
