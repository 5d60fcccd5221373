/* A recording's events: which are wanted, what they count, and how many samples each had. */
#ifndef PERFMAP_PROFILE_EVENTS_H
#define PERFMAP_PROFILE_EVENTS_H

#include "lib/base/error.h"
#include "lib/base/strset.h"
#include "lib/base/text.h"
#include "lib/perfdata/meta.h"

enum event_kind {
	EVENT_COUNTER, /* cycles, page faults and the like */
	EVENT_CLOCK,   /* its period is in nanoseconds */
	EVENT_SWITCH,  /* it is sampled as a thread leaves the CPU */
	EVENT_ALLOC,   /* its period is in bytes */
	EVENT_TRACEPOINT,
	EVENT_DUMMY, /* it has no samples */
};

struct event {
	const char *name; /* with "#N" after it, if an earlier event has the same */
	enum event_kind kind;
	/* The event that it counts as. A hybrid CPU has `cycles` once for each kind of core. */
	uint32_t group;
	bool wanted;
	bool dumps_stack;  /* its user frames are in a copy of the stack, not yet unwound */
	const char *unit;  /* of the weight, where that is not the period */
	uint64_t interval; /* nanoseconds between a busy thread's samples; 0 if it is not steady */
	uint64_t samples;
	size_t depth_limit; /* the kernel's */
	size_t deepest;
	uint64_t samples_at_limit;
};

/* All zeroes is an empty table. */
struct events {
	VEC(struct event) all;
	struct strset names;
	bool has_mixed_rates; /* among the recordings that gave samples */
};

void events_deinit(struct events *events);

/* `wanted` is what --event says, or NULL. False when memory runs out. */
bool events_add(struct events *events, const char *name, const struct perf_event_attr *attr,
		const char *wanted);

/* Whether another recording has the same events. */
bool events_match(const struct events *events, const struct perf_meta *meta);

/* Call it at each recording's first wanted sample. */
void events_take_rates(struct events *events, const struct perf_meta *meta);

/* Fails, listing the events, if `wanted` has matched none. */
bool events_check(const struct events *events, const char *wanted, struct error *err);

/* Counts a sample whose stack has this many frames, and gives the event that it counts as. */
uint32_t events_count_sample(struct events *events, size_t index, size_t depth);

/* How many events have samples, and the last of them; or if none has, the last that is wanted. */
size_t events_sampled(const struct events *events, const struct event **last);

/* The unit of the weights of all sampled events, or "events" if they differ. */
struct span events_unit(const struct events *events);

/* `input` is the recording's path, for the commands that are suggested; NULL if unknown. */
void events_warn(const struct events *events, const char *input);

#endif
