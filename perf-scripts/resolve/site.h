/*
 * All that is known about one address of one process. A recording has millions of frames but few
 * distinct addresses, so the answer is kept, with the times for which it holds.
 */
#ifndef PERFMAP_RESOLVE_SITE_H
#define PERFMAP_RESOLVE_SITE_H

#include "lib/base/hash.h"
#include "lib/runtime/v8_x86_64.h"
#include "perf-scripts/resolve/binary.h"
#include "perf-scripts/resolve/target.h"

#define SITE_CACHE_SIZE ((size_t)1 << 16)

struct site {
	const struct target *target;
	uint64_t address;
	struct perf_period period;
	uint64_t named;	       /* its address in a symbol file, or 0 */
	struct binary *binary; /* NULL if no file is mapped there */
	enum fate fate;
	enum v8_code v8;

	const struct cfi_rule *rule; /* NULL also for a symbol, if there are no registers */
	const char *name;	     /* its symbol, or its generator's name; NULL if it has none */
	struct source *source;	     /* these three if a source named it */
	const struct code *code;
	uint64_t code_start;
};

/* What a sample's frames are worked out from. */
struct walk {
	struct resolver *resolver;
	struct target *target;
	const struct perf_sample *sample;
	struct registers regs; /* as sampled */
	struct stack_dump stack;
	struct site *sites; /* the resolver's cache */
	struct frames *frames;
};

void site_fill(const struct walk *walk, uint64_t address, struct site *site);

/* At the sample's time. The result lasts only until the next call. */
static inline const struct site *site_at(const struct walk *walk, uint64_t address)
{
	struct site *site =
		&walk->sites[hash_u64(address + (uintptr_t)walk->target) % SITE_CACHE_SIZE];
	uint64_t time = walk->sample->time;

	if (unlikely(site->address != address || site->target != walk->target ||
		     time < site->period.from || time >= site->period.until))
		site_fill(walk, address, site);
	return site;
}

/* `ip` is what the output gets if the site has no name of ours. */
static inline struct frame site_frame(const struct site *site, uint64_t ip, uint64_t sp)
{
	return (struct frame){ site->named ? site->named : ip, ip, sp, site->binary, site->fate };
}

#endif
