/*
 * All that is known about one address of one process. A recording has millions of frames but few
 * distinct addresses, so the answer is kept, with the times for which it holds.
 */
#ifndef PERFMAP_SYMBOLIZE_UNWIND_SITE_H
#define PERFMAP_SYMBOLIZE_UNWIND_SITE_H

#include "lib/symbolize/unwind/walk.h"

struct site {
	uint64_t address;
	uint32_t next;	 /* the site that was asked for after it, the last time */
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
	uint32_t last; /* the site that was last asked for */
	struct site store[SITE_CACHE_SIZE];
};

const struct site *site_find(const struct walk *walk, uint64_t address);

static inline bool site_is(const struct site *site, const struct walk *walk, uint64_t address)
{
	return site->address == address && site->layout == walk->target->layout &&
	       walk->sample->time >= site->period.from && walk->sample->time < site->period.until;
}

/*
 * At the sample's time. The result lasts only until the next call. A function nearly always has the
 * caller that it had before, and trying that first lets the CPU run ahead of the stack's words.
 */
static inline const struct site *site_at(const struct walk *walk, uint64_t address)
{
	struct sites *sites = walk->sites;
	const uint32_t guess = sites->store[sites->last].next;

	if (unlikely(!site_is(&sites->store[guess], walk, address)))
		return site_find(walk, address);
	sites->last = guess;
	return &sites->store[guess];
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
