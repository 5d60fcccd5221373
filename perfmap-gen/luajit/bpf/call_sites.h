/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Remembers which function each return address lies in. Reading that from the heap takes three
 * cache misses for each frame, which is most of a walk's time in a real program.
 *
 * A collected function's memory may go to another one, so an entry must have the frame's very
 * closure, and is believed only for a fraction of the time for which it has held so far. The two
 * innermost frames are always checked, and one entry that proves stale voids them all.
 */
#ifndef PERFMAP_LUAJIT_BPF_CALL_SITES_H
#define PERFMAP_LUAJIT_BPF_CALL_SITES_H

#include "perfmap-gen/luajit/bpf/walk.h"

#define CALL_SITES 2048U
#define FRAMES_ALWAYS_READ 2U
#define AGE_PER_TRUST 8U
#define LONGEST_TRUST 256U

/* Times are in ticks of about a millisecond. */
struct call_site {
	uint64_t key;
	uint64_t identity;
	uint32_t closure; /* the low half of its address */
	uint32_t since;
	uint32_t until;
	uint32_t index : 24; /* of the call, in its function */
	uint32_t slot : 8;   /* that held the callee */
};

WALKER_MAP(call_sites, BPF_MAP_TYPE_PERCPU_ARRAY, CALL_SITES, struct call_site);

static __always_inline uint32_t tick_of(const struct walk *walk)
{
	return (uint32_t)(walk->out.header.time >> 20);
}

static __always_inline uint64_t call_site_key(const struct walk *walk, uint64_t pc)
{
	return lj_mix(lj_mix(pc, walk->out.header.pid), walk->call_site_era);
}

static __always_inline struct call_site *call_site_of(uint64_t key)
{
	const uint32_t index = key % CALL_SITES;

	return bpf_map_lookup_elem(&call_sites, &index);
}

static __always_inline struct call_site *find_call_site(const struct walk *walk, uint64_t pc)
{
	const uint64_t key = call_site_key(walk, pc);
	struct call_site *site = call_site_of(key);

	return site && site->key == key ? site : NULL;
}

static __always_inline bool is_trusted(const struct walk *walk, const struct call_site *site)
{
	return walk->at.depth >= FRAMES_ALWAYS_READ &&
	       site->until - tick_of(walk) - 1 < LONGEST_TRUST;
}

static __always_inline void renew_trust(const struct walk *walk, struct call_site *site)
{
	const uint32_t now = tick_of(walk), trust = (now - site->since) / AGE_PER_TRUST;

	site->until = now + (trust < LONGEST_TRUST ? trust : LONGEST_TRUST);
}

/* For the frame at hand, once it has been read and checked. */
static __always_inline void remember_call_site(struct walk *walk, uint64_t identity, uint32_t index)
{
	const uint64_t key = call_site_key(walk, walk->at.pc);
	struct call_site *site = call_site_of(key);

	if (!site)
		return;
	if (site->key == key && site->identity != identity)
		walk->call_site_era++;
	if (site->key != key)
		site->since = tick_of(walk);
	*site = (struct call_site){
		.key = key,
		.identity = identity,
		.closure = (uint32_t)walk->frame.closure,
		.since = site->since,
		.index = index,
		.slot = walk->at.slot,
	};
	renew_trust(walk, site);
}

#endif
