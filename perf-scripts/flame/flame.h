/* What goes into a page: the distinct stacks of one profile, or of two that are compared. */
#ifndef PERFMAP_FLAME_FLAME_H
#define PERFMAP_FLAME_FLAME_H

#include "lib/base/error.h"
#include "lib/base/strset.h"
#include "lib/base/text.h"
#include "lib/symbolize/view.h"

/* Over all distinct stacks. A browser needs 20 bytes for each that shares no callers. */
#define FLAME_FRAME_LIMIT 100000000
/* Far beyond what perf can record, and far below the height at which browsers stop scrolling. */
#define FLAME_DEPTH_LIMIT 500000
/* Some 250 MB of JSON. Browsers take strings of twice that. */
#define FLAME_SAMPLE_LIMIT 20000000

/* The page has a call tree for each enum view, and one whose frames are sites. */
enum {
	TREE_LINES = VIEW_APP + 1,
	TREE_COUNT
};

enum side {
	SIDE_AFTER, /* the only one, unless two are compared */
	SIDE_BEFORE,
	SIDE_COUNT,
};

/* Where a side's counts came from. */
struct source {
	const char *path; /* NULL for standard input */
	size_t more_paths;
	struct text unit;
	struct text weight; /* what was weighed, in its producer's words */
	double grain;	    /* the weight of one sample; 0 if that varies or is not known */
	double total;
	bool is_partial;	 /* a recording was cut short, or a window could not be read */
	uint64_t skipped;	 /* lines that were not stacks */
	struct error first_skip; /* why the first of them was not */
};

struct counts {
	double of[SIDE_COUNT];
};

/* A stack is the number of its path in each tree. */
struct flame_stack {
	uint32_t paths[TREE_COUNT];
};

/* A line of a function. */
struct site {
	uint32_t name;
	uint32_t line;
};

/* All zeroes is an empty one. */
struct flame {
	struct strset names;
	VEC(bool) is_dependency; /* by name */
	struct strset sites;
	struct strset paths; /* arrays of names' or sites' numbers, root first */
	struct strset stacks;
	VEC(struct counts) counts; /* by stack */
	size_t frame_count;	   /* in the stacks' paths of all frames */
	struct source sources[SIDE_COUNT];
	bool compares;
	bool has_script; /* without it, the views would all say the same */
};

void flame_deinit(struct flame *flame);

/* False when memory runs out. */
bool flame_intern_name(struct flame *flame, const struct function *function, uint32_t *name);

bool flame_intern_path(struct flame *flame, const uint32_t *frames, size_t depth, uint32_t *path,
		       struct error *err);
bool flame_intern_stack(struct flame *flame, const struct flame_stack *paths, uint32_t *stack,
			struct error *err);
void flame_count(struct flame *flame, uint32_t stack, struct counts counts);

static inline const uint32_t *flame_frames(const struct flame *flame, uint32_t stack, size_t tree,
					   size_t *depth)
{
	const struct flame_stack *paths = (const void *)strset_get(&flame->stacks, stack).data;
	struct span bytes = strset_get(&flame->paths, paths->paths[tree]);

	*depth = bytes.size / sizeof(uint32_t);
	return (const void *)bytes.data;
}

static inline const struct site *flame_site(const struct flame *flame, uint32_t site)
{
	return (const void *)strset_get(&flame->sites, site).data;
}

#endif
