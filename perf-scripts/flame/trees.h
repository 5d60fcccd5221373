/* Puts names and stacks in order, and writes them as `PackedTree` in page/model/calltree.js. */
#ifndef PERFMAP_FLAME_TREES_H
#define PERFMAP_FLAME_TREES_H

#include "perf-scripts/flame/flame.h"

/*
 * The page numbers names and stacks in sorted order. Sorted names give the boxes their order, and
 * sorted stacks share the most with their neighbours.
 */
struct order {
	const struct flame *flame;
	uint32_t *names; /* by the page's number; a function that moved has only its later name */
	uint32_t name_count;
	uint32_t *name_ranks; /* the page's number for each name of the flame */
	uint32_t *stacks;
	uint32_t *stack_ranks;
};

/* These fail only when memory runs out. */
bool order_init(struct order *order, const struct flame *flame);
void order_deinit(struct order *order);

bool tree_write(FILE *out, const struct order *order, size_t tree);

#endif
