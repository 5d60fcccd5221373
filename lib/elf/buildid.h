/*
 * Build ids, and the cache in which perf keeps a copy of each file that a recording needs. Perf
 * looks there first, and `perf archive` packs nothing else.
 */
#ifndef PERFMAP_ELF_BUILDID_H
#define PERFMAP_ELF_BUILDID_H

#include "lib/base/error.h"

#define BUILD_ID_SIZE 20 /* the most that perf keeps */
#define BUILD_ID_HEX_SIZE (2 * BUILD_ID_SIZE + 1)

struct build_id {
	uint8_t bytes[BUILD_ID_SIZE]; /* zero beyond `size` */
	uint8_t size;
};

void build_id_hex(const struct build_id *id, char hex[BUILD_ID_HEX_SIZE]);

/* Ignores the sizes, because older recordings pad every id with zeroes to 20 bytes. */
bool build_id_equal(const struct build_id *a, const struct build_id *b);

/* False if the file is not ELF or has no build id. */
bool build_id_read(int fd, struct build_id *out);

/* Perf's `buildid.dir` setting, or ~/.debug. NULL if the cache is turned off. Free it. */
char *buildid_cache_folder(void);

/*
 * Adds the ELF file at `source` under `name`, the path by which the recording knows it. Does
 * nothing if the cache has that id already. A file that holds only symbols becomes the debug file
 * of the entry, since perf would take it for the code too.
 */
bool buildid_cache_add(const char *cache, const struct build_id *id, const char *source,
		       const char *name, struct error *err);

/* The cache's copy of an ELF file or of a vDSO, or -1. `cache` may be NULL. */
int buildid_cache_open(const char *cache, const struct build_id *id);

/* The same for another member of the entry: "debug" or "kallsyms". */
int buildid_cache_open_member(const char *cache, const struct build_id *id, const char *member);

#endif
