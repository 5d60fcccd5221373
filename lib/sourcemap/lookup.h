/* One script and its map, in memory: what the map says of the script's functions. */
#ifndef PERFMAP_SOURCEMAP_LOOKUP_H
#define PERFMAP_SOURCEMAP_LOOKUP_H

#include "lib/base/text.h"
#include "lib/sourcemap/sourcemap.h"
#include "lib/sourcemap/table.h"

/* All zeroes is an empty one. */
struct mapped_script {
	struct text code; /* empty for a script that was compiled in memory */
	/* Sources are relative to this. For an inline map it is the script's own path. */
	struct text map_path;
	struct script script;
	struct segments table;
	struct text name; /* these two hold the last answer */
	struct text file;
};

/* Set `code` and `map_path` first. */
bool mapped_script_parse(struct mapped_script *mapped, struct span json, struct error *err);
void mapped_script_deinit(struct mapped_script *mapped);

/* For a script that may be of another build: whether it shows that very function at its place. */
bool mapped_script_confirms(const struct mapped_script *mapped,
			    const struct source_place *generated);

/* As sourcemaps_function() and sourcemaps_line(). */
bool mapped_script_function(struct mapped_script *mapped, const struct source_place *generated,
			    struct source_place *original);
bool mapped_script_line(struct mapped_script *mapped, const struct source_place *generated,
			struct source_place *original);

#endif
