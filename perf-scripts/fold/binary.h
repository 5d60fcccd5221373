/* A file that a recorded process had mapped, found again for its symbols where perf would look. */
#ifndef PERFMAP_FOLD_BINARY_H
#define PERFMAP_FOLD_BINARY_H

#include "lib/base/text.h"
#include "lib/elf/symbols.h"
#include "lib/perfdata/space.h"

/* All zeroes is a closed one. */
struct binary {
	struct elf_symbols own;
	struct elf_symbols debug; /* of a stripped file, kept apart from it */
};

/* False if no file with the recorded build id is at hand. `cache` may be NULL. */
bool binary_open(struct binary *binary, const struct perf_mapping *mapping, const char *cache);
void binary_close(struct binary *binary);

static inline bool binary_is_open(const struct binary *binary)
{
	return binary->own.file.elf;
}

/* Adds the name of the function at an offset in the file, as perf shows it, if there is one. */
void binary_add_name(const struct binary *binary, uint64_t offset, struct text *out);

#endif
