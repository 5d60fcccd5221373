/* As in perf, an earlier recording of the same name becomes FILE.old once the new one begins. */
#ifndef PERFMAP_RECORD_ROTATION_H
#define PERFMAP_RECORD_ROTATION_H

#include "perf-scripts/record/files.h"

struct rotation {
	struct files now, old;
	struct files oldest; /* what was FILE.old, until we know that it may go */
	bool had_earlier;
	int lock; /* keeps a second perfmap-record from rotating these files away */
};

/* Clears the way, and makes the folder. */
bool rotation_begin(struct rotation *rotation, const struct files *files, struct error *err);

void rotation_commit(const struct rotation *rotation);

/* Puts everything back, when nothing was recorded. */
void rotation_undo(const struct rotation *rotation);

#endif
