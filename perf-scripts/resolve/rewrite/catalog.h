/* Gives each frame that perf cannot name by itself an address in a generated symbol file. */
#ifndef PERFMAP_RESOLVE_REWRITE_CATALOG_H
#define PERFMAP_RESOLVE_REWRITE_CATALOG_H

#include "lib/elf/symfile.h"
#include "lib/symbolize/runtime.h"
#include "lib/symbolize/survey.h"

/* One for each language, and one for the code of none. */
#define CATALOG_FILES_MAX (RUNTIMES_MAX + 1)

struct catalog_file {
	const char *name; /* "js.so" */
	struct symfile *symbols;
};

/*
 * Files lie side by side from `base` on, in the order in which they were first needed. Readers tell
 * them by their names, so an address says nothing about its language.
 */
struct catalog {
	uint64_t base; /* past the symbol files that the recording has already */
	struct catalog_file files[CATALOG_FILES_MAX];
	size_t count;
	VEC(uint64_t) addresses; /* by frame id; 0 until it has one */
	bool failed;
	struct error failure;
};

void catalog_init(struct catalog *catalog, const struct survey *survey);
void catalog_deinit(struct catalog *catalog);

uint64_t catalog_add(struct catalog *catalog, const struct frame *frame, int root);

/* Its source is looked for below `root`. Gives 0 and sets `failed` if it fails. */
static inline uint64_t catalog_address(struct catalog *catalog, const struct frame *frame, int root)
{
	if (likely(frame->id < catalog->addresses.count && catalog->addresses.items[frame->id]))
		return catalog->addresses.items[frame->id];
	return catalog_add(catalog, frame, root);
}

/* A bit for the file that holds the address; 0 if none does. */
static inline unsigned int catalog_file_bit(const struct catalog *catalog, uint64_t address)
{
	const uint64_t file = (address - catalog->base) / SYMFILE_SPAN;

	return file < catalog->count ? 1U << file : 0;
}

#endif
