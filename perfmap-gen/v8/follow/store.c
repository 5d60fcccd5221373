/* Reduces a sample's stack to the words that an unwinder can need. */
#include "perfmap-gen/v8/follow/frames.h"
#include "perfmap-gen/v8/follow/turns.h"

#define MARK_BITS 64U

struct marks {
	uint64_t sp;
	uint32_t words;
	uint64_t bits[V8STACK_MAX_WORDS / MARK_BITS];
};

static void mark(struct marks *marks, uint64_t address)
{
	const uint64_t index = (address - marks->sp) / V8_WORD;

	if (index < marks->words)
		marks->bits[index / MARK_BITS] |= (uint64_t)1 << index % MARK_BITS;
}

/* Code may be newer than the target's regions, so a frame's return address is always kept. */
static void mark_frames(struct marks *marks, const struct sample *sample)
{
	memset(marks->bits, 0, (marks->words + MARK_BITS - 1) / MARK_BITS * sizeof(*marks->bits));
	vec_for_each(entry, &sample->entries) {
		const uint64_t fp = marks->sp + entry->place;

		if (entry->kind == WALKER_AWAITER)
			return;
		mark(marks, fp + FRAME_RETURN);
		if (entry->kind != WALKER_FUNCTION)
			continue;
		mark(marks, fp + FRAME_CONTEXT);
		if (v8_is_object(sample_word(sample, fp + FRAME_BYTECODE_ARRAY)) &&
		    v8_is_smi(sample_word(sample, fp + FRAME_BYTECODE_OFFSET))) {
			mark(marks, fp + FRAME_BYTECODE_ARRAY);
			mark(marks, fp + FRAME_BYTECODE_OFFSET);
		}
	}
}

/* The builtins never change, so any word that points into them may as well be named. */
static inline bool is_code(struct namer *namer, uint64_t pc)
{
	const struct region *region = target_region(namer->target, pc);

	if (region && region->builtins)
		namer_list_builtin(namer, region, pc);
	return region;
}

static void keep_words(struct namer *namer, const struct sample *sample, const struct marks *marks,
		       struct v8stack_words *out)
{
	const uint64_t size = (uint64_t)marks->words * V8_WORD;
	const uint64_t first = (marks->sp - sample->base) / V8_WORD;
	const uint64_t count =
		first < sample->words.count ? MIN(sample->words.count - first, marks->words) : 0;

	for (uint32_t i = 0; i < count; i++) {
		const uint64_t word = sample->words.items[first + i];
		const uint64_t place = word - marks->sp;

		if (word && (is_code(namer, sample_call(sample, word)) ||
			     (place <= size && place / V8_WORD > i && word % V8_WORD == 0) ||
			     marks->bits[i / MARK_BITS] >> i % MARK_BITS & 1))
			v8stack_keep(out, i, word);
	}
}

/* The chain ends at a function that cannot be named, since a gap would show a call never made. */
static void list_awaiters(struct namer *namer, const struct sample *sample, struct v8stack *stack,
			  uint64_t awaiters[V8STACK_MAX_AWAITERS])
{
	vec_for_each(entry, &sample->entries) {
		if (entry->kind == WALKER_RESUMER)
			stack->resumer = entry->place / V8_WORD;
		if (entry->kind != WALKER_AWAITER)
			continue;
		if (stack->awaiter_count == V8STACK_MAX_AWAITERS ||
		    !(awaiters[stack->awaiter_count] =
			      namer_list_awaiter(namer, &entry->function, entry->place)))
			return;
		stack->awaiter_count++;
	}
}

void frames_store(struct namer *namer, const struct sample *sample, struct text *out)
{
	const struct walker_summary *summary = &sample->summary;
	const struct stackfile_head head = { sample->header.time, summary->end_time,
					     summary->ip,	  summary->sp,
					     sample->header.pid,  sample->header.tid };
	struct v8stack stack = {
		.words = (uint32_t)MIN((summary->top - summary->sp) / V8_WORD, V8STACK_MAX_WORDS),
		.flags = summary->is_cut ? V8STACK_CUT : 0,
	};
	struct v8stack_words words = { .sp = summary->sp };
	uint64_t awaiters[V8STACK_MAX_AWAITERS];
	struct marks marks;

	marks.sp = summary->sp;
	marks.words = stack.words;
	mark_frames(&marks, sample);
	is_code(namer, summary->ip);
	is_code(namer, sample_call(sample, summary->link));
	keep_words(namer, sample, &marks, &words);
	turns_hash(sample, &stack);
	list_awaiters(namer, sample, &stack, awaiters);
	if (!words.bytes.failed)
		v8stack_add(out, &head, &stack, awaiters, &words);
	text_deinit(&words.bytes);
}
