/* Counts a sysprof stream's samples by stack. */
#ifndef PERFMAP_MEMPROF_STACKS_H
#define PERFMAP_MEMPROF_STACKS_H

#include "perfmap-gen/memprof/samples.h"
#include "perfmap-gen/memprof/sites.h"

/* The numbers of sites or of names, outermost first. */
struct stack {
	const uint32_t *frames;
	size_t depth;
};

/* Distinct stacks, numbered from 0, each with a weight. All zeroes is an empty set. */
struct stacks {
	struct strset all;
	VEC(uint64_t) weights;
	VEC(uint32_t) draft; /* the stack that is being put together */
};

void stacks_deinit(struct stacks *stacks);

/* Adds the weight to the stack in `draft`, and empties that. False when memory runs out. */
bool stacks_add_draft(struct stacks *stacks, uint64_t weight);

/* Adds its sites: the Lua stack, then the host's, then the state if there is no Lua stack. */
bool stacks_add_sample(struct stacks *stacks, struct sites *sites, const struct sample *sample,
		       struct error *err);

static inline uint32_t stacks_count(const struct stacks *stacks)
{
	return strset_count(&stacks->all);
}

static inline struct stack stacks_get(const struct stacks *stacks, uint32_t id)
{
	struct span bytes = strset_get(&stacks->all, id);

	return (struct stack){ (const void *)bytes.data, bytes.size / sizeof(uint32_t) };
}

#endif
