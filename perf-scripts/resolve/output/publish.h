/* The output's header, and the files beside it that stock perf needs to read it anywhere. */
#ifndef PERFMAP_RESOLVE_OUTPUT_PUBLISH_H
#define PERFMAP_RESOLVE_OUTPUT_PUBLISH_H

#include "lib/elf/symfile.h"
#include "lib/symbolize/rewriting.h"

struct publisher {
	struct symbolizer *symbolizer;
	const char *folder_of;
	int like;
	struct bundle bundle; /* made only if a symbol file is written */
	struct perf_meta meta;
	struct strset saved; /* binaries that are published already */
	const char *cache;   /* NULL if nothing is to be added to it */
};

/* `folder_of` and `like` are as for bundle_create(). Deinit it also after a failure. */
bool publisher_init(struct publisher *publisher, struct symbolizer *symbolizer,
		    const char *folder_of, int like, struct error *err);
void publisher_deinit(struct publisher *publisher);

/* Puts a binary of the recording's folder in the build-id table and cache. */
bool publish_saved_binary(struct publisher *publisher, const char *path, struct error *err);

/* Takes a file that the output no longer maps out of the table. */
void publish_no_more(struct publisher *publisher, const char *path);

/* As long as the path that publish_symbol_file() will give. NULL if memory runs out. Free it. */
char *publisher_draft_path(const struct publisher *publisher, const char *name);

/* Adds the runtimes' notes to it, and writes it. `has_leaves`: some sample's ip is in it. */
bool publish_symbol_file(struct publisher *publisher, struct symfile *symbols, const char *name,
			 bool has_leaves, char **path, struct error *err);

bool publish_binaries(struct publisher *publisher, struct error *err);

#endif
