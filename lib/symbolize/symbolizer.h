/* The inside of the symbolizer, for the files that implement symbolize.h and rewriting.h. */
#ifndef PERFMAP_SYMBOLIZE_SYMBOLIZER_H
#define PERFMAP_SYMBOLIZE_SYMBOLIZER_H

#include "lib/symbolize/native/kallsyms.h"
#include "lib/symbolize/unwind/chain.h"
#include "lib/symbolize/unwind/site.h"

#define KERNEL_CACHE_SIZE 8192

struct symbolizer {
	struct survey survey;
	struct frame_table table;
	struct binaries binaries;
	struct open_runtimes runtimes;
	struct sources sources;
	struct kallsyms kallsyms;
	struct walk walk;
	bool has_notes; /* of the runtimes, among the binaries' */

	/* Of the last sample: */
	struct chain_parts parts;
	size_t user_start, user_end; /* among its entries */
	VEC(struct stack_entry) entries;
	size_t stack_used; /* of its dump */

	struct stack_entry kernel_cache[KERNEL_CACHE_SIZE];
	struct raw_stack frames;
	struct sites sites;
};

#endif
