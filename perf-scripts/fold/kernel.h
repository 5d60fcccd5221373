/* The kernel's symbols: from the copy of kallsyms in perf's cache, or from the running kernel. */
#ifndef PERFMAP_FOLD_KERNEL_H
#define PERFMAP_FOLD_KERNEL_H

#include "lib/base/text.h"
#include "lib/base/vec.h"
#include "lib/perfdata/records.h"

struct kallsyms {
	bool loaded;
	struct text text;
	VEC(struct kernel_symbol) symbols; /* by address */
	uint64_t shift; /* what the recorded boot added to these addresses of the kernel proper */
};

/* All zeroes is an empty one. */
struct kernel {
	struct build_id id;
	uint64_t start, end;	 /* of the kernel proper, when it was recorded */
	char anchor[32];	 /* a symbol, as a rule _text... */
	uint64_t anchor_address; /* ...and where that lay */
	struct kallsyms cached, running;
};

void kernel_deinit(struct kernel *kernel);

/* Takes any MMAP record of the kernel's. */
void kernel_note_mapping(struct kernel *kernel, const struct perf_meta *meta,
			 const struct perf_mmap *mmap);

/* Empty if the address has no name that can be trusted. `cache` may be NULL. */
struct span kernel_name(struct kernel *kernel, const char *cache, uint64_t address);

#endif
