/* A source map of version 3 (ECMA-426), plain or in sections, as a sorted table. */
#ifndef PERFMAP_SOURCEMAP_TABLE_H
#define PERFMAP_SOURCEMAP_TABLE_H

#include "lib/base/error.h"
#include "lib/sourcemap/script.h"

#define SEGMENT_NONE UINT32_MAX

/* Holds from its generated position to the next segment or the end of the line. */
struct segment {
	struct position generated;
	struct position original;
	uint32_t source; /* SEGMENT_NONE in code that the compiler made up */
	uint32_t name;	 /* of the identifier that starts here, or SEGMENT_NONE */
};

struct mapped_source {
	struct span root; /* with `url`, relative to the map */
	struct span url;
	struct span content;  /* empty unless the map holds it */
	struct script script; /* of `content`, for whoever first needs it to set up */
};

/* All zeroes is an empty one. */
struct segments {
	VEC(struct segment) all;
	VEC(struct mapped_source) sources;
	VEC(struct span) names;
	struct json_t *json; /* owns the strings */
};

/* Errors never quote the file, which need not be one that the user may read. */
bool segments_parse(struct segments *table, struct span json, struct error *err);
void segments_deinit(struct segments *table);

/* The segment that covers a position. NULL if that has no original. */
const struct segment *segments_find(const struct segments *table, struct position generated);

/* The first segment of a generated line, if all of that line comes from one original line. */
const struct segment *segments_find_line(const struct segments *table, uint32_t line);

#endif
