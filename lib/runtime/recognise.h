/* Which runtimes a process holds, judged by the files that it maps and never by its name. */
#ifndef PERFMAP_RUNTIME_RECOGNISE_H
#define PERFMAP_RUNTIME_RECOGNISE_H

#include "lib/base/hash.h"
#include "lib/proc/maps.h"

/* A process may hold both. */
enum runtime {
	RUNTIME_NODE = 1,
	RUNTIME_LUAJIT = 2,
};

/* Remembers files, so that a thousand workers cost what one does. All zeroes is a new one. */
struct recogniser {
	struct u64map runtimes_by_file;
};

void recogniser_deinit(struct recogniser *recogniser);

/*
 * Sets `*runtimes` to a sum of enum runtime. Fails only if nothing was recognised and a file that
 * might have told could not be opened.
 */
bool recognise(struct recogniser *recogniser, const struct process *process,
	       const struct mappings *mappings, unsigned int *runtimes, struct error *err);

#endif
