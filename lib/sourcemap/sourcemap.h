/*
 * Names functions of bundled or compiled JavaScript by their original file, line and name.
 *
 * A script's map is the one that its sourceMappingURL comment holds or names, or else SCRIPT.map.
 * Only regular files inside the process's root are read, each once. Nothing is fetched.
 */
#ifndef PERFMAP_SOURCEMAP_SOURCEMAP_H
#define PERFMAP_SOURCEMAP_SOURCEMAP_H

#include "lib/sourcemap/store.h"

#include <sys/stat.h>

#define SCRIPT_SIZE_MAX (256 * MIB) /* and a map's */

struct source_place {
	struct span name; /* the function's, as V8 gives it; empty if it is anonymous */
	struct span file;
	uint32_t line;	 /* from 1 */
	uint32_t column; /* from 1, in UTF-16 units; 0 if unknown, as before Node 20 */
};

/* The process that ran a function. Times are the wall clock's, in nanoseconds, or 0 if unknown. */
struct script_home {
	int root; /* a descriptor of its root folder */
	uint64_t process;
	uint64_t started;
	uint64_t compiled; /* by when the function was */
};

/* When a file last changed, and whether that is clearly after one of those times. */
uint64_t script_modified(const struct stat *info);
bool script_is_newer(uint64_t modified, uint64_t time);

struct mapped_script;
struct sourcemaps;

/* NULL when memory runs out. */
struct sourcemaps *sourcemaps_new(void);
void sourcemaps_free(struct sourcemaps *maps);

/* Scripts are looked for there first, and those that name something are added. */
void sourcemaps_set_store(struct sourcemaps *maps, struct script_store store);

/*
 * Where the function that V8 places at `generated` was written. False if no map says so for
 * certain. The original's spans end with a NUL and last until the next call.
 */
bool sourcemaps_function(struct sourcemaps *maps, struct script_home home,
			 const struct source_place *generated, struct source_place *original);

/* The same for any position within a function. Names play no part. */
bool sourcemaps_line(struct sourcemaps *maps, struct script_home home,
		     const struct source_place *generated, struct source_place *original);

/*
 * For a script that was compiled in memory, of which only its inline map is known: see lookup.h.
 * NULL if the map cannot be used. `maps` owns the result.
 */
struct mapped_script *sourcemaps_add_inline(struct sourcemaps *maps, struct span path,
					    struct span json);

/* Whether the store has the script that this process had at that path. */
bool sourcemaps_has_copy(const struct sourcemaps *maps, struct script_home home, struct span path);

/* Why scripts could not be added to the store, or NULL. */
const struct error *sourcemaps_store_failure(const struct sourcemaps *maps);

/* How many scripts have a map that could not be used, and what was wrong with the first. */
size_t sourcemaps_problems(const struct sourcemaps *maps, const struct error **first);

#endif
