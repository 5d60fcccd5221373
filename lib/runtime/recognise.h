/* Which runtimes a process holds, judged by the files that it maps and never by its name. */
#ifndef PERFMAP_RUNTIME_RECOGNISE_H
#define PERFMAP_RUNTIME_RECOGNISE_H

#include "lib/base/hash.h"
#include "lib/proc/maps.h"

/* A process may hold several. Each has a line in recognise_table.c. */
enum runtime {
	RUNTIME_NODE = 1 << 0,
	RUNTIME_LUAJIT = 1 << 1,
	RUNTIME_LUA = 1 << 2,
	RUNTIME_BUN = 1 << 3,
	RUNTIME_DENO = 1 << 4,
};

/* What tells a runtime's ELF file from all others. Every sign that is given must be there. */
struct runtime_signs {
	enum runtime runtime;
	const char *name;
	const char *exports[2];
	/* A string in .rodata. It is in two pieces, or each program of ours would hold it too. */
	const char *string[2];
};

/* The first line that fits a file decides. The last line is all zeroes. */
extern const struct runtime_signs runtime_signs[];

/* The name of the first of these runtimes, such as "Bun"; "" if there is none. */
const char *runtime_name(unsigned int runtimes);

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
