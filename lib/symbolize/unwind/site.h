/*
 * All that is known about one address of one process. A recording has millions of frames but few
 * distinct addresses, so the answer is kept, with the times for which it holds.
 */
#ifndef PERFMAP_SYMBOLIZE_UNWIND_SITE_H
#define PERFMAP_SYMBOLIZE_UNWIND_SITE_H

#include "lib/symbolize/unwind/walk.h"

struct site {
	uint64_t address;
	uint64_t layout; /* its target's */
	struct perf_period period;
	const struct frame *frame;	    /* never NULL */
	const struct frame *const *callers; /* as in struct raw_frame */
	struct binary *binary;		    /* NULL if no file is mapped there */
	enum fate fate;

	/* A runtime may claim the site, and give it a kind, which means what that runtime likes. */
	uint32_t kind;
	const struct runtime *runtime;

	const struct cfi_rule *rule; /* NULL also for a symbol, if there are no registers */
	const char *name;	     /* its symbol, or its generator's name; NULL if it has none */
	struct source *source;	     /* these three if a source named it */
	const struct code *code;
	uint64_t code_start;
};

#define SITE_CACHE_SIZE ((size_t)1 << 16)

/*
 * All zeroes is an empty cache. Sites are handed out densely and slots are small, so that the hot
 * ones stay in the CPU's caches while stack dumps stream by. The first site is never used.
 */
struct sites {
	uint16_t slots[SITE_CACHE_SIZE];
	size_t used;
	struct site store[SITE_CACHE_SIZE];
};

const struct site *site_fill(const struct walk *walk, uint64_t address, uint16_t *slot);

/* At the sample's time. The result lasts only until the next call. */
static inline const struct site *site_at(const struct walk *walk, uint64_t address)
{
	const uint64_t layout = walk->target->layout, time = walk->sample->time;
	uint16_t *slot = &walk->sites->slots[hash_u64(address ^ layout << 40) % SITE_CACHE_SIZE];
	const struct site *site = &walk->sites->store[*slot];

	if (likely(site->address == address && site->layout == layout &&
		   time >= site->period.from && time < site->period.until))
		return site;
	return site_fill(walk, address, slot);
}

static inline struct raw_frame site_frame(const struct site *site, uint64_t ip, uint64_t sp)
{
	return (struct raw_frame){ site->frame,	 site->callers, ip,	    sp,
				   site->binary, site->runtime, site->kind, site->fate };
}

/* Whether a source has named it as a function of this language. */
static inline bool site_runs(const struct site *site, const struct language *language)
{
	return site->fate == FATE_NAMED && site->frame->function->language == language;
}

/* Sets site->frame from the code's name, and from a jitdump's lines. */
void site_name_plainly(const struct walk *walk, const struct hit *hit, struct site *site);

#endif
