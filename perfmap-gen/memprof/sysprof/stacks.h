/* Counts a sysprof stream's samples by stack, in a table whose frames are sites rather than names.
 */
#ifndef PERFMAP_MEMPROF_SYSPROF_STACKS_H
#define PERFMAP_MEMPROF_SYSPROF_STACKS_H

#include "lib/base/stacks.h"
#include "perfmap-gen/memprof/symbols/sites.h"
#include "perfmap-gen/memprof/sysprof/samples.h"

/* The numbers of sites, outermost first. */
struct stack {
	const uint32_t *frames;
	size_t depth;
};

/* A stack that is being put together. */
typedef VEC(uint32_t) stack_draft;

/* Adds the weight to that stack, and empties the draft. False when memory runs out. */
bool stacks_add_draft(struct stacks *stacks, stack_draft *draft, uint64_t weight);

/* Adds its sites: the Lua stack, then the host's, then the state if there is no Lua stack. */
bool stacks_add_sample(struct stacks *stacks, stack_draft *draft, struct sites *sites,
		       const struct sample *sample, struct error *err);

static inline uint32_t stacks_count(const struct stacks *stacks)
{
	return strset_count(&stacks->frames);
}

static inline struct stack stacks_get(const struct stacks *stacks, uint32_t id)
{
	struct span bytes = strset_get(&stacks->frames, id);

	return (struct stack){ (const void *)bytes.data, bytes.size / sizeof(uint32_t) };
}

#endif
