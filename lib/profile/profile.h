/*
 * Recordings in memory, as one measure: each sample with its time, weight, thread and stack. It is
 * what the summary, the exports and the page are made from. Functions, frames, stacks and threads
 * are numbered from 0, and are shared by all the recordings. The same name is the same function.
 */
#ifndef PERFMAP_PROFILE_PROFILE_H
#define PERFMAP_PROFILE_PROFILE_H

#include "lib/base/stacks.h"
#include "lib/profile/query.h"
#include "lib/symbolize/symbolize.h"
#include "lib/symbolize/view.h"

struct profile_thread {
	uint32_t pid, tid;
	const char *name, *process_name;
	const char *script; /* what it mostly runs, if it is no main thread; else NULL */
	uint64_t weight;
};

struct profile_sample {
	uint64_t time; /* by the wall clock, if that is known; for a wait, when it began */
	uint64_t weight;
	uint32_t stack, thread;
	uint8_t turn; /* as in struct stack */
};

struct profile_note {
	struct note note;
	uint64_t start, samples; /* of the recording that it is about */
};

/* Frames' numbers, root first. There is at least one, and they never move. */
struct profile_stack {
	const uint32_t *frames;
	size_t depth;
};

enum measure {
	MEASURE_CPU,	 /* a sample stands for `interval` nanoseconds of running */
	MEASURE_OFF_CPU, /* its weight is the length of a wait */
	MEASURE_ALLOC,
	MEASURE_OTHER,
};

/* All zeroes is an empty one. */
struct profile {
	VEC(struct function *) functions;
	VEC(struct frame *) frames;
	struct stacks stacks; /* with the weight of each one's samples, and without names */
	VEC(struct profile_thread) threads;
	VEC(struct profile_sample) samples; /* in time order */
	VEC(struct profile_note) notes;
	size_t recordings; /* those that had samples */

	enum measure measure;
	const char *event;	 /* "cpu-clock" */
	const char *weight_name; /* as --weight would take it */
	const char *unit;	 /* of weights: "ns", "bytes", "cycles", "samples"... */
	uint64_t interval;
	/* Of the windows; or else of the samples, with the last one's interval. */
	uint64_t start, end;
	uint64_t total;
	bool has_wall_clock;
	uint64_t clock_offset; /* a time less this is perf's, as --time takes it in seconds */

	/* The rest is private. */
	const struct frame *marks[MARK_COUNT];
	struct strset strings, function_names, frame_keys, mapping_keys;
	VEC(struct perf_mapping *) mappings;
	VEC(struct stack_entry) entries;
	VEC(uint32_t) draft;
};

/*
 * Reads what the query asks for, and prints any warning or error. Returns an exit status: after
 * STATUS_PARTIAL the profile has all that could be read.
 */
int profile_read(struct profile *profile, const struct query *query);
void profile_deinit(struct profile *profile);

/* Views add stacks, which weigh nothing, so take this before making any. */
static inline uint32_t profile_stack_count(const struct profile *profile)
{
	return (uint32_t)profile->stacks.weights.count;
}

static inline struct profile_stack profile_stack(const struct profile *profile, uint32_t stack)
{
	struct span key = strset_get(&profile->stacks.frames, stack);

	return (struct profile_stack){ (const void *)key.data, key.size / sizeof(uint32_t) };
}

static inline const struct function *profile_function(const struct profile *profile, uint32_t frame)
{
	return profile->frames.items[frame]->function;
}

/* These three fail only when memory runs out. */

/* The stack as a view shows it. */
bool profile_view(struct profile *profile, uint32_t stack, enum view view, uint32_t *shown);

/* That for each stack which the profile has now, by its number. Free the array. NULL on failure. */
uint32_t *profile_view_all(struct profile *profile, enum view view);

/* What the stack was doing: a language's name, "native", "GC", "JIT compiler" and so on. */
bool profile_state(struct profile *profile, uint32_t stack, const char **state);

/* For filling a profile. They copy what they are given, and give NULL when memory runs out. */
const char *profile_keep_text(struct profile *profile, struct span text);
const struct frame *profile_keep_frame(struct profile *profile, const struct frame *frame);

#endif
