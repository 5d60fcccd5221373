#include "lib/symbolize/unwind/turn.h"

/* As much of it as the dump holds. hash_bytes() would be a twentieth of all the time of resolving.
 */
static uint64_t hash_stack(const struct stack_dump *stack, uint64_t start, uint64_t size)
{
	uint64_t hash = 0, word;

	for (uint64_t at = 0; at < size && stack_read(stack, start + at, &word); at += sizeof(word))
		hash = (hash << 7 | hash >> 57) + word;
	return hash;
}

static uint64_t hash_dump(const struct walk *walk)
{
	const struct raw_stack *frames = walk->frames;
	const struct raw_frame *frame, *caller;
	const struct function *function;
	size_t after = frames->count;
	uint64_t hash;

	if (frames->end != STACK_WHOLE)
		return 0;
	while (after && !frames->items[after - 1].frame->function->language)
		after--;
	if (!after || after == frames->count)
		return 0;
	frame = &frames->items[after - 1];
	caller = frame + 1;
	function = frame->frame->function;
	for (const struct frame *const *outer = frame->callers; outer && *outer; outer++)
		function = (*outer)->function;
	hash = function->language
		       ? hash_stack(&walk->stack, caller->sp, function->language->turn_bytes)
		       : 0;
	/* The runtime's own dispatchers keep the callback in a local; user code changes its locals.
	 */
	if (hash && function->is_built_in)
		hash ^= hash_stack(&walk->stack, frame->sp, caller->sp - frame->sp);
	return hash;
}

bool function_is_loop(const struct function *function)
{
	static const char *const prefixes[] = {
		"node::Start",	   "node::worker::Worker::Run",
		"uv_run",	   "ngx_process_events",
		"aeMain",	   "run_poll_loop",
		"event_base_loop",
	};

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (function->kind == FUNCTION_NATIVE && span_starts(function->name, prefixes[i]))
			return true;
	return false;
}

static bool has_loop(const struct raw_stack *frames)
{
	for (size_t i = frames->count; i--;)
		if (function_is_loop(frames->items[i].frame->function))
			return true;
	return false;
}

uint8_t turn_of_walk(const struct walk *walk)
{
	const uint64_t hash = walk->turn ? walk->turn : hash_dump(walk);

	return hash && has_loop(walk->frames) ? (uint8_t)(1 + hash_u64(hash) % UINT8_MAX) : 0;
}
