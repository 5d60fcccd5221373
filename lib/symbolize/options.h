/* What a caller chooses of the symbolizer. All zeroes names a pipe's frames as recorded. */
#ifndef PERFMAP_SYMBOLIZE_OPTIONS_H
#define PERFMAP_SYMBOLIZE_OPTIONS_H

#include "lib/base/error.h"

/* A map, journal or jitdump that the user named. */
struct given_source {
	pid_t pid; /* 0 for every process */
	const char *path;
};

struct symbolizer_options {
	/* The recording's, by which its FILE.perfmap is found. NULL or "-" for a pipe. */
	const char *path;
	bool keep_tiers;
	/* Reads the files and running lines of a resolved recording, which takes a little time. */
	bool lines;
	/* Leaves the kernel's frames unnamed, which saves reading kallsyms. */
	bool skip_kernel;
	/* Gets each problem that costs only some names. It may be NULL, or cli_report_warning(). */
	void (*warn)(const struct error *problem);

	/* The rest is for resolving, which symbolize.h describes. */
	bool resolving;
	const char *folder_of; /* the recording whose FILE.perfmap to use instead, or NULL */
	const struct given_source *given;
	size_t given_count;
	bool no_source_maps;
	bool no_cache;		/* nothing will be added to perf's cache of build ids */
	bool may_add_to_folder; /* what a later run will need, such as source maps, is kept there */
};

#endif
