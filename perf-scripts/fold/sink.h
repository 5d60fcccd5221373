/* The sink that folds what the symbolizer gives. */
#ifndef PERFMAP_FOLD_SINK_H
#define PERFMAP_FOLD_SINK_H

#include "lib/symbolize/view.h"
#include "perf-scripts/fold/folded.h"

/* All zeroes is an empty one with the default options. */
struct fold_sink {
	struct folded folded;
	enum view view;
	bool lines;
	const struct frame *const *marks;
	VEC(uint32_t) names; /* by the symbolizer's frame: its name's number plus one, or 0 */
};

struct sink fold_sink(struct fold_sink *sink);
void fold_sink_deinit(struct fold_sink *sink);

#endif
