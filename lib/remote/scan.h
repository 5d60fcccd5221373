/* Reads all of a process's heaps, a piece at a time, so that the caller can work in between. */
#ifndef PERFMAP_REMOTE_SCAN_H
#define PERFMAP_REMOTE_SCAN_H

#include "lib/remote/remote.h"

struct scan_range {
	uint64_t start;
	uint64_t end;
};

/* To search other memory than the heaps, push ranges of whole pages onto one that is all zeroes. */
struct scan {
	VEC(struct scan_range) ranges; /* what is left, the next one last */
	uint64_t bytes;		       /* read so far */
};

/* Gets whole pages, aligned in our memory to eight bytes. */
typedef void scan_visitor(void *context, const uint8_t *bytes, size_t size, uint64_t address);

/* Lists the private, anonymous, writable mappings, but for the main stack. */
bool scan_init(struct scan *scan, const struct process *process, struct error *err);
/* Safe on all zeroes. */
void scan_deinit(struct scan *scan);

/* Visits what is resident of the next two megabytes or less, and says whether anything is left. */
bool scan_step(struct scan *scan, struct remote *remote, scan_visitor *visit, void *context);

#endif
