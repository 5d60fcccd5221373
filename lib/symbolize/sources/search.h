/* Where a process's journals, jitdumps and maps are looked for, and which of them are believed. */
#ifndef PERFMAP_SYMBOLIZE_SOURCES_SEARCH_H
#define PERFMAP_SYMBOLIZE_SOURCES_SEARCH_H

#include "lib/symbolize/fate.h"
#include "lib/symbolize/sources/source.h"

/* A recorded process, and the sources that name its code. */
struct target {
	struct perf_process *process;
	uint64_t layout; /* no other target's, and a new one whenever its mappings have changed */
	VEC(struct source *) sources; /* in the order in which they are asked */
	struct process live;	      /* holds nothing if it has exited, or runs elsewhere */
	int own_root;		      /* of a live process in another mount namespace, else -1 */
	char *cwd;
	bool has_stale_map;
	uint64_t fates[FATE_COUNT]; /* of its frames so far */
};

/* Below which its files are. */
static inline int target_root(const struct survey *survey, const struct target *target)
{
	return target->own_root >= 0 ? target->own_root : survey->root;
}

/* Reads the files that the user named, and the headers of the folder's journals. */
bool search_prepare(struct sources *sources, struct error *err);

/* Fills target->sources. A file that cannot be used costs only a warning. */
bool search_sources(struct sources *sources, struct target *target, struct error *err);

#endif
