/* The kernel's symbols: from the copy of kallsyms in perf's cache, or from the running kernel. */
#ifndef PERFMAP_SYMBOLIZE_NATIVE_KALLSYMS_H
#define PERFMAP_SYMBOLIZE_NATIVE_KALLSYMS_H

#include "lib/base/input.h"
#include "lib/base/vec.h"
#include "lib/perfdata/records.h"

struct kallsyms_table {
	bool loaded;
	struct input in;		   /* its window holds all of the file */
	VEC(struct kernel_symbol) symbols; /* by address */
	uint64_t shift; /* what the recorded boot added to these addresses of the kernel proper */
};

/* All zeroes is an empty one. */
struct kallsyms {
	struct build_id id;
	uint64_t start, end;	 /* of the kernel proper, when it was recorded */
	char anchor[32];	 /* a symbol, as a rule _text... */
	uint64_t anchor_address; /* ...and where that lay */
	struct kallsyms_table cached, running;
};

void kallsyms_deinit(struct kallsyms *kernel);

/* Takes any MMAP record of the kernel's. */
void kallsyms_note_mapping(struct kallsyms *kernel, const struct perf_meta *meta,
			   const struct perf_mmap *mmap);

/* Empty if the address has no name that can be trusted. `cache` may be NULL. */
struct span kallsyms_name(struct kallsyms *kernel, const char *cache, uint64_t address);

#endif
