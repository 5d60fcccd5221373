/*
 * Turns samples into stacks of names, for the command and the plugin alike. They differ in how they
 * come by samples, and by the symbol at an address.
 *
 * Functions that take no error fail only when memory runs out.
 */
#ifndef PERFMAP_FOLD_PROFILE_H
#define PERFMAP_FOLD_PROFILE_H

#include "lib/base/text.h"
#include "lib/profile/stacks.h"
#include "perf-scripts/fold/settings.h"

#include <linux/perf_event.h>

#define UNKNOWN_FRAME "[unknown]"

struct profile_event {
	uint32_t frame; /* its name, which is the root of its stacks if there are several events */
	bool wanted;	/* the settings do not rule it out */
	bool is_clock;	/* its period is in nanoseconds */
	bool is_tracepoint;
	bool dumps_stack; /* its user frames are in a copy of the stack, not yet unwound */
	const char *unit; /* of the weight, where the caller knows better than the event's name */
	uint64_t samples;
	size_t depth_limit; /* the kernel's */
	size_t deepest;
	uint64_t samples_at_limit;
};

struct profile_sample {
	uint32_t event;
	uint32_t pid, tid;
	const char *process_name, *thread_name;
	uint64_t ip;
	bool in_kernel;
	const uint64_t *chain; /* innermost first, with PERF_CONTEXT_* marks */
	size_t chain_length;
};

/* Gives the frame for an address of the sample being folded. */
struct namer {
	bool (*name)(void *context, uint64_t address, bool in_kernel, uint32_t *frame);
	void *context;
};

/* All zeroes, with `settings`, is an empty one. */
struct profile {
	const struct fold_settings *settings;
	struct stacks stacks;
	VEC(struct profile_event) events;
	VEC(uint32_t) frames;	 /* of the stack being made */
	struct strset raw_names; /* each after a byte for its kind */
	VEC(uint32_t) named;	 /* their frames */
	struct text scratch;
};

enum name_kind {
	NAME_PLAIN,
	NAME_USER,   /* tiers are folded, and a mangled name is demangled */
	NAME_KERNEL, /* marked as FlameGraph does it */
};

void profile_deinit(struct profile *profile);

/* Events are numbered in the order in which they are added. */
bool profile_add_event(struct profile *profile, const char *name,
		       const struct perf_event_attr *attr);

bool profile_name(struct profile *profile, struct span name, enum name_kind kind, uint32_t *frame);

/* The kind of the names in a user file. `path` may be NULL. */
enum name_kind profile_kind_in_file(const char *path);

/* For an address that has no symbol: the name of its file, which may be NULL, in brackets. */
bool profile_name_file(struct profile *profile, const char *path, bool in_kernel, uint32_t *frame);

/* A process's or a thread's name, as the settings want it. */
bool profile_name_task(struct profile *profile, const char *name, uint32_t id, uint32_t *frame);

/* Counts the sample for its event, and gives its stack, for the caller to add a weight to. */
bool profile_stack(struct profile *profile, const struct profile_sample *sample, struct namer namer,
		   uint32_t *stack);

/* The same stack with one more frame on top. */
bool profile_marked_stack(struct profile *profile, uint32_t stack, const char *mark,
			  uint32_t *marked);

#endif
