/* Where the result goes, and how it gets there without the original ever being at risk. */
#ifndef PERFMAP_RESOLVE_DESTINATION_H
#define PERFMAP_RESOLVE_DESTINATION_H

#include "lib/base/output.h"
#include "lib/perfdata/meta.h"
#include "perf-scripts/resolve/options.h"

struct destination {
	char *path;	    /* as the user would name it; "-" is standard output */
	char *original;	    /* where what is at `path` now will be kept, or NULL */
	char *input_folder; /* FILE.perfmap of the input and of the output, as absolute paths */
	char *folder;
	bool in_place;
	bool replaces_folder;
	bool is_stream; /* it cannot seek, so it gets perf's pipe form */
	char *staging;	/* the output's name until a --threads folder is out of the way */
	struct output output;
	int fd; /* what to write the file form to */
};

/* Works out the names, and touches nothing. Deinit it also after a failure. */
bool destination_plan(struct destination *destination, const struct options *options,
		      struct error *err);
bool destination_open(struct destination *destination, struct error *err);
bool destination_commit(struct destination *destination, const struct perf_meta *input,
			struct error *err);
void destination_deinit(struct destination *destination);

#endif
