/* The sink that fills a profile. */
#include "lib/cli/message.h"
#include "lib/profile/profile.h"
#include "lib/profile/reading.h"

#define UNSEEN UINT32_MAX

struct filler {
	struct profile *profile;
	struct reading reading;
	VEC(uint32_t) frames;  /* the profile's number for each of the symbolizer's */
	struct u64map threads; /* from PID and TID */
	uint64_t samples;      /* of the current recording */
};

static void filler_deinit(struct filler *filler)
{
	reading_deinit(&filler->reading);
	vec_deinit(&filler->frames);
	u64map_deinit(&filler->threads);
}

static bool begin(void *context, struct symbolizer *symbolizer)
{
	struct filler *filler = context;
	struct profile *profile = filler->profile;

	filler->frames.count = 0;
	filler->samples = 0;
	if (!profile->samples.count) {
		profile->has_wall_clock = filler->reading.has_wall_clock;
		profile->clock_offset = filler->reading.to_wall;
	}
	for (size_t mark = MARK_NONE + 1; mark < MARK_COUNT; mark++) {
		profile->marks[mark] =
			profile_keep_frame(profile, symbolizer_marks(symbolizer)[mark]);
		if (!profile->marks[mark])
			return false;
	}
	return true;
}

static bool learn_frame(struct filler *filler, const struct frame *frame)
{
	const struct frame *kept = profile_keep_frame(filler->profile, frame);

	while (filler->frames.count <= frame->id)
		if (!vec_push(&filler->frames, UNSEEN))
			return false;
	if (kept)
		filler->frames.items[frame->id] = kept->id;
	return kept;
}

/* A thread goes by the last name under which it was sampled. */
static bool find_thread(struct filler *filler, const struct origin *origin, uint64_t *number)
{
	struct profile *profile = filler->profile;
	uint64_t *known = u64map_entry(&filler->threads, (uint64_t)origin->pid << 32 | origin->tid);
	struct profile_thread *thread;

	if (!known || (!*known &&
		       !vec_push(&profile->threads, (struct profile_thread){ .pid = origin->pid,
									     .tid = origin->tid,
									     .name = "",
									     .process_name = "" })))
		return false;
	if (!*known)
		*known = profile->threads.count;
	*number = *known - 1;
	thread = &profile->threads.items[*number];
	if (strcmp(thread->name, origin->thread_name) != 0)
		thread->name = profile_keep_text(profile, span_of(origin->thread_name));
	if (strcmp(thread->process_name, origin->process_name) != 0)
		thread->process_name = profile_keep_text(profile, span_of(origin->process_name));
	return thread->name && thread->process_name;
}

static bool keep(void *context, const struct origin *origin, struct stack *stack, uint64_t *handle)
{
	struct filler *filler = context;
	struct profile *profile = filler->profile;
	uint64_t thread;
	uint32_t id;

	if (!vec_reserve(&profile->draft, stack->count))
		return false;
	for (size_t i = 0; i < stack->count; i++) {
		const struct frame *frame = stack->entries[i].frame;

		if (unlikely(frame->id >= filler->frames.count ||
			     filler->frames.items[frame->id] == UNSEEN) &&
		    !learn_frame(filler, frame))
			return false;
		profile->draft.items[stack->count - 1 - i] = filler->frames.items[frame->id];
	}
	if (!find_thread(filler, origin, &thread) ||
	    !stacks_intern(&profile->stacks, profile->draft.items, stack->count, &id))
		return false;
	filler->samples++;
	*handle = thread << 32 | id;
	return true;
}

static bool mark_preempted(struct profile *profile, uint32_t *stack)
{
	const struct span name = span_of(PREEMPTED_FRAME), none = span_of("");
	const struct function function = {
		.kind = FUNCTION_KERNEL, .name = name, .bare = name, .script = none, .file = none
	};
	const struct frame *frame =
		profile_keep_frame(profile, &(struct frame){ .file = none, .function = &function });

	return frame && stacks_extend(&profile->stacks, stack, frame->id);
}

static bool weigh(void *context, const struct weighing *weighing)
{
	struct filler *filler = context;
	struct profile *profile = filler->profile;
	struct profile_sample sample = {
		.time = weighing->time + filler->reading.to_wall,
		.weight = MIN(weighing->weight, INT64_MAX - profile->total),
		.stack = (uint32_t)weighing->handle,
		.thread = (uint32_t)(weighing->handle >> 32),
		.turn = weighing->turn,
	};

	if (weighing->preempted && !mark_preempted(profile, &sample.stack))
		return false;
	stacks_add(&profile->stacks, sample.stack, sample.weight);
	profile->threads.items[sample.thread].weight += sample.weight;
	profile->total += sample.weight;
	return vec_push(&profile->samples, sample);
}

static bool keep_notes(void *context, struct symbolizer *symbolizer)
{
	const struct filler *filler = context;
	struct profile *profile = filler->profile;
	struct note note;

	profile->recordings++;
	for (size_t at = 0; symbolizer_next_note(symbolizer, &at, &note);) {
		note.key = profile_keep_text(profile, span_of(note.key));
		note.text = profile_keep_text(profile, span_of(note.text));
		note.json = profile_keep_text(profile, span_of(note.json));
		if (!note.key || !note.text || !note.json ||
		    !vec_push(&profile->notes, (struct profile_note){ note, filler->reading.start,
								      filler->samples }))
			return false;
	}
	return true;
}

static int compare_times(const void *left, const void *right)
{
	const struct profile_sample *a = left, *b = right;

	return COMPARE(a->time, b->time);
}

/* Waits come in the order of their ends, and windows in the order in which they were given. */
static void order_samples(struct profile *profile, struct time_range span)
{
	bool sorted = true;

	profile->start = profile->samples.count && !span.to ? UINT64_MAX : span.from;
	profile->end = span.to;
	vec_for_each(sample, &profile->samples) {
		uint64_t length =
			profile->measure == MEASURE_OFF_CPU ? sample->weight : profile->interval;

		sorted &= sample == profile->samples.items || sample[-1].time <= sample->time;
		profile->start = MIN(profile->start, sample->time);
		profile->end = MAX(profile->end, sample->time + length);
	}
	if (!sorted)
		vec_sort(&profile->samples, compare_times);
}

/* The file of the outermost function that is the application's own, or NULL. */
static const char *outermost_script(const struct profile *profile, uint32_t id)
{
	struct profile_stack stack = profile_stack(profile, id);

	for (size_t i = 0; i < stack.depth; i++) {
		const struct function *function = profile_function(profile, stack.frames[i]);

		if (function->language && !function->is_dependency && function->script.size)
			return function->script.data;
	}
	return NULL;
}

/* By Boyer and Moore's majority vote among the thread's samples. */
static bool name_scripts(struct profile *profile)
{
	AUTO_FREE size_t *leads = calloc(profile->threads.count + 1, sizeof(*leads));

	for (size_t i = 0; leads && i < profile->samples.count; i++) {
		const struct profile_sample *sample = &profile->samples.items[i];
		struct profile_thread *thread = &profile->threads.items[sample->thread];
		const char *script = thread->pid == thread->tid
					     ? NULL
					     : outermost_script(profile, sample->stack);

		if (script && !leads[sample->thread])
			thread->script = script;
		if (script)
			leads[sample->thread] += script == thread->script ? 1 : -1;
	}
	return leads != NULL;
}

static bool describe(struct profile *profile, const struct reading *reading)
{
	const struct event *event = &(const struct event){ .name = "" };
	enum weight weight = reading->weights.weight;

	events_sampled(&reading->events, &event);
	if (weight == WEIGHT_OFF_CPU || weight == WEIGHT_ALLOC)
		profile->measure = weight == WEIGHT_ALLOC ? MEASURE_ALLOC : MEASURE_OFF_CPU;
	else
		profile->measure = event->interval ? MEASURE_CPU : MEASURE_OTHER;
	profile->interval = event->interval;
	profile->weight_name = reading->weights.name ? reading->weights.name : weight_word(weight);
	profile->event = profile_keep_text(profile, span_of(event->name));
	profile->unit = weight == WEIGHT_SAMPLES
				? "samples"
				: profile_keep_text(profile, events_unit(&reading->events));
	return profile->event && profile->unit;
}

int profile_read(struct profile *profile, const struct query *query)
{
	CLEANUP(filler_deinit) struct filler filler = { .profile = profile };
	struct error err;
	int status;

	filler.reading = (struct reading){
		.query = query,
		.sink = { &filler, begin, keep, weigh, keep_notes },
		.options = { .lines = true },
		.one_measure = true,
	};
	status = reading_run(&filler.reading);
	if (status == STATUS_FAILED)
		return status;
	if (!describe(profile, &filler.reading) || !name_scripts(profile)) {
		error_nomem(&err);
		return cli_fail(&err);
	}
	order_samples(profile, filler.reading.span);
	return status;
}
