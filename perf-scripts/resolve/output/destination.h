/* Where the result goes, and how it gets there without the original ever being at risk. */
#ifndef PERFMAP_RESOLVE_OUTPUT_DESTINATION_H
#define PERFMAP_RESOLVE_OUTPUT_DESTINATION_H

#include "lib/base/output.h"
#include "lib/perfdata/meta.h"
#include "perf-scripts/resolve/options.h"

#include <sys/stat.h>

struct destination {
	char *path;	/* as the user would name it; "-" is standard output */
	char *original; /* where what is at `path` now will be kept, or NULL */
	/* The recordings whose FILE.perfmap is read, and is written. */
	const char *input_folder_of;
	const char *folder_of;
	bool shares_folder; /* those are the same */
	bool in_place;
	bool replaces_folder;
	bool is_stream; /* it cannot seek, so it gets perf's pipe form */
	char *staging;	/* the output's name until a --threads folder is out of the way */
	struct output output;
	struct stat input; /* zeroes if it is missing */
	int fd;		   /* what to write the file form to */
};

/* Works out the names, and touches nothing. Deinit it also after a failure. */
bool destination_plan(struct destination *destination, const struct options *options,
		      struct error *err);
/*
 * For an input that was resolved before, and is being replaced. It is kept only if the result loses
 * some of it, and there is no older original to keep.
 */
void destination_spare_older(struct destination *destination, bool loses_some);
bool destination_open(struct destination *destination, struct error *err);
bool destination_commit(struct destination *destination, const struct perf_meta *input,
			struct error *err);
void destination_deinit(struct destination *destination);

#endif
