/* The second reading: copies the recording with its frames named, and writes the symbol files. */
#ifndef PERFMAP_RESOLVE_REWRITE_REWRITE_H
#define PERFMAP_RESOLVE_REWRITE_REWRITE_H

#include "perf-scripts/resolve/input.h"

struct rewrite_to {
	int fd;		       /* gets perf's file form */
	const char *name;      /* for messages */
	const char *folder_of; /* the recording whose FILE.perfmap gets the symbol files */
	int like;	       /* a file whose owner and permissions those get, or -1 */
};

struct rewrite_totals {
	uint64_t samples;
	uint64_t damaged_samples;
	uint64_t outside_time; /* samples that --time left out */
	uint64_t too_deep;     /* stacks that did not fit into a record */
	size_t deepest;
	bool has_cached_files; /* it wrote symbol files, and perf's cache took them */
};

bool rewrite_recording(struct resolve_input *input, const struct rewrite_to *to,
		       struct rewrite_totals *totals, struct error *err);

#endif
