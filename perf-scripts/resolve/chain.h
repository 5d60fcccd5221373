/* Gives one sample its new ip and call chain. */
#ifndef PERFMAP_RESOLVE_CHAIN_H
#define PERFMAP_RESOLVE_CHAIN_H

#include "perf-scripts/resolve/resolver.h"

/* Room for the work, too large for the stack. */
struct chain {
	struct frames frames;
	uint64_t entries[FRAMES_MAX];
	unsigned int languages; /* a bit for each symbol file that the sample now points into */
	unsigned int leaves;	/* the same for the ips of all samples so far */
};

/* Whether the event's stack dumps are unwound by us, and left out of the output. */
bool chain_replaces_dump(const struct resolver *resolver, const struct perf_event *event);

/* Changes sample->ip, and points sample->chain into `chain`, with at most `room` entries. */
void chain_resolve(struct chain *chain, struct resolver *resolver, struct target *target,
		   struct perf_sample *sample, size_t room);

#endif
