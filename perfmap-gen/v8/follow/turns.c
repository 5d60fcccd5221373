#include "perfmap-gen/v8/follow/turns.h"

#include "perfmap-gen/v8/follow/frames.h"

/* This much of the stack holds what differs from one callback to the next. */
#define TURN_BYTES KIB

/*
 * libuv 1.x keeps the layout of uv_loop_t. A loop is known by `wq_async.loop`, which points back to
 * it. That follows a mutex, which on arm64 is a word longer.
 */
#define LOOP_INTERNAL_FIELDS 40
#define LOOP_SELF_LEAST 184
#define LOOP_SELF_MOST 192
#define LOOP_TIME_FROM_SELF 360
/* From libuv 1.45, this is `loop_count`. Before that it is 0 whenever a callback runs. */
#define FIELDS_COUNT 8

struct outermost {
	const struct walker_entry *function;
	const struct walker_entry *entry; /* the frame by which C++ called that, or NULL */
};

/* What a scan finds above the way into JavaScript is most often left from an earlier turn. */
static struct outermost find_outermost(const struct sample *sample)
{
	struct outermost found = { 0 };

	vec_for_each(entry, &sample->entries) {
		if (found.entry && !entry->is_linked)
			break;
		if (entry->kind == WALKER_FUNCTION)
			found = (struct outermost){ entry, NULL };
		if (found.function && entry->kind == WALKER_OUTERMOST)
			found.entry = entry;
	}
	return found;
}

bool turns_can_find_loop(const struct sample *sample)
{
	return !sample->summary.is_cut && find_outermost(sample).entry;
}

/* The search starts at the root, because execSync() leaves pointers to a loop of its own. */
struct walker_loop turns_find_loop(const struct v8_heap *heap, const struct sample *sample)
{
	const uint64_t end = sample->summary.sp + find_outermost(sample).entry->place;

	for (uint64_t at = sample->summary.top - V8_WORD; at > end; at -= V8_WORD) {
		const uint64_t loop = sample_word(sample, at);

		for (uint32_t self = LOOP_SELF_LEAST; loop && self <= LOOP_SELF_MOST;
		     self += V8_WORD) {
			if (v8_field(heap, loop + V8_TAG, self) != loop ||
			    !v8_field(heap, loop + V8_TAG, self + LOOP_TIME_FROM_SELF))
				continue;
			return (struct walker_loop){
				v8_field(heap, loop + V8_TAG, LOOP_INTERNAL_FIELDS) + FIELDS_COUNT,
				loop + self + LOOP_TIME_FROM_SELF
			};
		}
	}
	return (struct walker_loop){ 0 };
}

static uint32_t hash_range(const struct sample *sample, uint64_t hash, uint64_t start, uint64_t end)
{
	for (uint64_t at = start; at < MIN(end, sample->summary.top); at += V8_WORD)
		hash = hash_u64(hash + sample_word(sample, at));
	return (uint32_t)hash;
}

void turns_hash(const struct sample *sample, struct v8stack *stack)
{
	const struct outermost found = find_outermost(sample);
	const struct walker_entry *function = found.function;
	const uint64_t sp = sample->summary.sp;
	uint64_t start = sp, cfa;

	if (!function)
		return;
	/* One pass of the loop may serve many sockets, and the frames of C++ tell those apart. */
	if (found.entry && sample->summary.loop_pass) {
		start += found.entry->place;
		stack->above_hash =
			hash_range(sample, sample->summary.loop_pass, start, start + TURN_BYTES);
		return;
	}
	if (function > sample->entries.items && function->is_linked)
		start += function[-1].place + FRAME_RETURN + V8_WORD;
	cfa = sp + function->place + FRAME_RETURN + V8_WORD;
	stack->above_hash = hash_range(sample, 0, cfa, cfa + TURN_BYTES);
	stack->frame_hash = hash_range(sample, 0, start, cfa);
}
