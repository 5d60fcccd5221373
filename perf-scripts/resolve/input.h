/*
 * The recording that is being resolved. It is read twice: first for its processes and their
 * mappings, then to be rewritten. Since every question carries its time, samples need no sorting.
 */
#ifndef PERFMAP_RESOLVE_INPUT_H
#define PERFMAP_RESOLVE_INPUT_H

#include "lib/cli/message.h"
#include "lib/symbolize/rewriting.h"
#include "perf-scripts/resolve/options.h"

struct resolve_input {
	const struct options *options;
	struct symbolizer_options settings;
	struct perf_reader *reader;
	struct symbolizer *symbolizer;
	struct progress progress;
	uint64_t lost; /* records that the kernel dropped */
	bool is_cut;
};

/*
 * Uses the FILE.perfmap of `folder_of`, and adds to it if `may_add`. The arguments must outlive it.
 * Close it also after a failure.
 */
bool resolve_input_open(struct resolve_input *input, const struct options *options,
			const char *folder_of, bool may_add, struct error *err);
void resolve_input_close(struct resolve_input *input);

/* The first reading. */
bool resolve_input_survey(struct resolve_input *input, struct error *err);

/* After the second: whether it was resolved before, and this run has nothing to change in it. */
bool resolve_input_is_final(const struct resolve_input *input);

#endif
