/*
 * An output file is whole or absent. It has no name until it is committed, so even SIGKILL leaves
 * nothing behind, and what was at the path stays until then. Stdout, pipes and devices are written
 * directly.
 */
#ifndef PERFMAP_BASE_OUTPUT_H
#define PERFMAP_BASE_OUTPUT_H

#include "lib/base/error.h"
#include "lib/base/text.h"

struct output {
	const char *name; /* for messages */
	FILE *file;	  /* write here, or to its descriptor; commit reports any failed write */
	char *path;	  /* where it will be; NULL if it is written directly and cannot seek */
	char *temporary;  /* its name meanwhile, on file systems without unnamed files */
};

/* NULL and "-" are stdout. A new file gets `mode` less the umask; a replaced one keeps its own. */
bool output_open(struct output *out, const char *path, mode_t mode, struct error *err);

bool output_commit(struct output *out, struct error *err);

/* All the steps, for an output that is ready in memory. */
bool output_save(const char *path, const struct text *text, struct error *err);

/* Discards an output that was not committed. Safe on all zeroes. */
void output_deinit(struct output *out);

/* Fails if writing to `path` would replace `input`. Either may be NULL or "-". */
bool output_spares_input(const char *path, const char *input, struct error *err);

#endif
