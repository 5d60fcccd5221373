/* How a VM's JIT compiler fares: the traces that it makes and flushes, and what it gives up on. */
#ifndef PERFMAP_LUAJIT_VM_HEALTH_H
#define PERFMAP_LUAJIT_VM_HEALTH_H

#include "lib/luastack/luastack.h"
#include "perfmap-gen/luajit/trace/traces.h"

struct jit_counts {
	uint32_t traces;
	uint32_t flushes;
	uint32_t in_use; /* at the last observation */
};

/* Each way of counting misses what comes and goes between two observations. All zeroes at first. */
struct jit_health {
	struct jit_counts by_looks;
	struct jit_counts by_samples;
	bool has_baseline; /* the traces that were there before we came have been seen */
	uint32_t most_in_use;
	uint32_t trace_bytes; /* of machine code, on average */
	uint32_t maxtrace;
	uint32_t maxmcode; /* in KiB */
};

/* After traces_update() has found a change, and before the new traces get their `since`. */
void health_note_look(struct jit_health *health, const struct traces *traces,
		      const struct heap *heap, uint64_t global);
void health_note_sample(struct jit_health *health, uint32_t traces_in_use);

/* Adds the counts, and names the limit if this VM has been hitting one. */
void health_sum(const struct jit_health *health, struct luastack_jit *sum);

/* Adds a record for each blacklisted place of the function, unless it has added as many before. */
void health_add_blacklisted(struct text *out, struct function *function, const struct heap *heap,
			    uint64_t global);

#endif
