/* The output's header, and the files beside it that stock perf needs to read it anywhere. */
#ifndef PERFMAP_RESOLVE_PUBLISH_H
#define PERFMAP_RESOLVE_PUBLISH_H

#include "perf-scripts/resolve/resolver.h"

struct publisher {
	struct resolver *resolver;
	const char *folder;
	struct perf_meta meta;
	char *paths[LANGUAGE_COUNT]; /* of the symbol files; their lengths are final from the start
				      */
	struct strset saved;	     /* binaries that are published already */
	bool cache_failed;
};

/* Deinit it also after a failure. */
bool publisher_init(struct publisher *publisher, struct resolver *resolver, const char *folder,
		    struct error *err);
void publisher_deinit(struct publisher *publisher);

/* Puts a binary of the recording's folder in the build-id table and cache. */
bool publish_saved_binary(struct publisher *publisher, const char *path, struct error *err);

/* Writes the symbol files. `languages` has a bit for each in use, `leaves` for each with an ip. */
bool publish_files(struct publisher *publisher, unsigned int languages, unsigned int leaves,
		   struct error *err);

#endif
