/* Gives one sample the ip and the call chain by which perf will show its frames. */
#ifndef PERFMAP_RESOLVE_REWRITE_SAMPLE_H
#define PERFMAP_RESOLVE_REWRITE_SAMPLE_H

#include "lib/symbolize/rewriting.h"
#include "lib/symbolize/view.h"
#include "perf-scripts/resolve/rewrite/catalog.h"

struct sample_editor {
	struct catalog *catalog;
	const struct frame *const *marks;
	enum view view;
	bool renews; /* an earlier run's frames move into the new symbol files too */

	unsigned int files; /* a bit for each symbol file that the last sample points into */

	/* Of all samples so far: */
	unsigned int leaf_files; /* the same, for their ips */
	uint64_t too_deep;	 /* stacks that did not fit into a record */
	size_t deepest;

	uint64_t chain[PERF_RECORD_SIZE_MAX / sizeof(uint64_t)];
};

/* Changes sample->ip and ->misc, and points sample->chain into the editor, at `room` entries or
 * less. */
void sample_edit(struct sample_editor *editor, struct perf_sample *sample, struct stack *stack,
		 const struct stack_origin *origin, size_t room);

#endif
