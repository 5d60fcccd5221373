/* Finds one sample's user frames when resolving: recorded, unwound, or joined by a runtime. */
#ifndef PERFMAP_SYMBOLIZE_UNWIND_CHAIN_H
#define PERFMAP_SYMBOLIZE_UNWIND_CHAIN_H

#include "lib/symbolize/unwind/walk.h"

/* A recorded chain is the kernel's part, a mark, the user's frames, and rarely something more. */
struct chain_parts {
	size_t kernel_end;
	size_t user_start;
	size_t user_end;
	bool has_user_frames; /* recorded or unwound; if not, walk->frames stand for the ip alone */
	struct raw_frame ip;  /* `frame` is NULL unless the sample was taken in user mode */
};

/* Fills walk->frames for walk->sample, and counts them. */
struct chain_parts chain_resolve(struct walk *walk);

/*
 * For a runtime that cuts junk off a recorded chain: an address can be called no code only if the
 * recording has the process's mappings.
 */
bool chain_knows_mappings(const struct walk *walk);

#endif
