#ifndef PERFMAP_RESOLVE_OPTIONS_H
#define PERFMAP_RESOLVE_OPTIONS_H

#include "lib/symbolize/options.h"
#include "lib/symbolize/view.h"

struct options {
	const char *input;
	const char *output; /* NULL if it was not given */
	VEC(struct given_source) maps;
	enum view view;
	uint64_t from;	/* samples before this time are left out */
	uint64_t until; /* and those from this one on, unless it is 0 */
	bool keep_tiers;
	bool no_source_maps;
	bool no_cache;
	bool quiet;
};

#endif
