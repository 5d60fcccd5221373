#ifndef PERFMAP_RESOLVE_OPTIONS_H
#define PERFMAP_RESOLVE_OPTIONS_H

#include "lib/base/vec.h"

struct map_option {
	pid_t pid; /* 0 for every process */
	const char *path;
};

struct options {
	const char *input;
	const char *output; /* NULL if it was not given */
	VEC(struct map_option) maps;
	bool keep_tiers;
	bool no_source_maps;
	bool quiet;
};

#endif
