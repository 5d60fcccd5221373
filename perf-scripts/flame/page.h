/* Writes the page: the viewer of page/, with the profile inside it as JSON. */
#ifndef PERFMAP_FLAME_PAGE_H
#define PERFMAP_FLAME_PAGE_H

#include "perf-scripts/flame/listings.h"
#include "perf-scripts/flame/recording.h"

struct page {
	const struct flame *flame;
	const char *title;
	enum view opens;
	const struct recording *recording; /* for the timeline; may be NULL */
	struct listings *listings;	   /* for source text; may be NULL */
};

/*
 * The order of folded lines leaves no trace in the page. A failed write is left in the stream's
 * error flag.
 */
bool page_write(FILE *out, const struct page *page, struct error *err);

#endif
