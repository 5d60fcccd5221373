/* Many maps in, one out: sorted, without overlaps, and with one name for each function. */
#ifndef PERFMAP_MERGE_MERGER_H
#define PERFMAP_MERGE_MERGER_H

#include "lib/cli/message.h"
#include "lib/map/map.h"
#include "perf-scripts/merge/entries.h"

struct merger {
	struct entries entries;
	bool keep_tiers;
	bool partial; /* something was left out, and the user was told */
	struct text name;
	struct progress progress;
};

void merger_init(struct merger *merger, bool keep_tiers);
void merger_deinit(struct merger *merger);

/* Later entries evict earlier ones. Bad lines are reported and skipped. */
bool merger_read(struct merger *merger, struct input *in, bool may_be_empty, struct error *err);

/* Once every map is read. */
bool merger_seal(struct merger *merger, struct error *err);

/* Adds the line of one survivor. */
void merger_add_line(struct merger *merger, const struct code *code, struct text *out);

/* Adds them all. */
void merger_add_lines(struct merger *merger, struct text *out);

#endif
