/* Adds folded stacks to a flame. Their names alone tell what each view keeps of them. */
#ifndef PERFMAP_FLAME_NARROW_H
#define PERFMAP_FLAME_NARROW_H

#include "lib/symbolize/frame_table.h"
#include "perf-scripts/flame/flame.h"

struct narrower {
	struct flame *flame;
	struct frame_table table;
	struct strset traits;		  /* nameless functions, and a frame of each */
	VEC(const struct frame *) frames; /* one of those, by the flame's name */
	VEC(uint32_t) path;
	VEC(struct stack_entry) entries; /* of that path; an address is the number of a name */
};

/* Deinit it also after a failure. */
bool narrower_init(struct narrower *narrower, struct flame *flame, struct error *err);
void narrower_deinit(struct narrower *narrower);

/* `stack` has ";" between its frames. */
bool narrower_add(struct narrower *narrower, struct span stack, struct counts counts,
		  struct error *err);

#endif
