#include "perf-scripts/fold/sink.h"

void fold_sink_deinit(struct fold_sink *sink)
{
	folded_deinit(&sink->folded);
	vec_deinit(&sink->names);
}

static bool begin(void *context, struct symbolizer *symbolizer)
{
	struct fold_sink *sink = context;

	sink->marks = symbolizer_marks(symbolizer);
	sink->names.count = 0;
	return true;
}

static bool learn_name(struct fold_sink *sink, const struct frame *frame)
{
	CLEANUP(text_deinit) struct text name = { 0 };
	uint32_t id;

	while (sink->names.count <= frame->id)
		if (!vec_push(&sink->names, 0))
			return false;
	if (sink->lines)
		frame_add_name_with_line(&name, frame);
	else
		text_add(&name, frame->function->name);
	if (name.failed || !stacks_name(&sink->folded.stacks, text_span(&name), &id))
		return false;
	sink->names.items[frame->id] = id + 1;
	return true;
}

static bool keep(void *context, const struct origin *origin, struct stack *stack, uint64_t *handle)
{
	struct fold_sink *sink = context;
	struct folded *folded = &sink->folded;
	size_t depth = stack_narrow(stack->entries, stack->count, sink->view, sink->marks);
	uint32_t *next, id;

	if (!folded_start(folded, origin, depth))
		return false;
	next = folded->draft.items + folded->draft.count;
	while (depth--) {
		const struct frame *frame = stack->entries[depth].frame;

		if (unlikely(frame->id >= sink->names.count || !sink->names.items[frame->id]) &&
		    !learn_name(sink, frame))
			return false;
		*next++ = sink->names.items[frame->id] - 1;
	}
	if (!stacks_intern(&folded->stacks, folded->draft.items,
			   (size_t)(next - folded->draft.items), &id))
		return false;
	*handle = id;
	return true;
}

static bool weigh(void *context, const struct weighing *weighing)
{
	struct stacks *stacks = &((struct fold_sink *)context)->folded.stacks;
	uint32_t stack = (uint32_t)weighing->handle, mark;

	if (weighing->preempted && (!stacks_name(stacks, span_of(PREEMPTED_FRAME), &mark) ||
				    !stacks_extend(stacks, &stack, mark)))
		return false;
	stacks_add(stacks, stack, weighing->weight);
	return true;
}

struct sink fold_sink(struct fold_sink *sink)
{
	return (struct sink){ sink, begin, keep, weigh, NULL };
}
