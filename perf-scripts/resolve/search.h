/* Where a process's journals, jitdumps and maps are looked for, and which of them are believed. */
#ifndef PERFMAP_RESOLVE_SEARCH_H
#define PERFMAP_RESOLVE_SEARCH_H

#include "perf-scripts/resolve/target.h"

/* A journal in the recording's folder, which is read only if its process has samples. */
struct saved_journal {
	uint32_t pid;
	char *path;
	struct source *source;
	bool tried;
};

/* Reads the files given with --map, and the headers of the folder's journals. */
bool search_prepare(struct resolver *resolver, struct error *err);

/* Fills target->sources. A file that cannot be used costs only a warning. */
bool search_sources(struct resolver *resolver, struct target *target, struct error *err);

#endif
