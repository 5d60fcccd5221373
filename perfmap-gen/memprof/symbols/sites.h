/* The places that events and frames come from, each with the owner that it had at the time. */
#ifndef PERFMAP_MEMPROF_SYMBOLS_SITES_H
#define PERFMAP_MEMPROF_SYMBOLS_SITES_H

#include "perfmap-gen/memprof/symbols/symtab.h"

/* Two sites' numbers and an event's kind make a key of one word. */
#define SITE_BITS 30

/* How a record refers to a site: by a kind, an owner and a detail. */
enum site_kind {
	/* These four are an event's source. */
	SITE_INTERNAL = 1, /* its line is DETAIL_SYMBOL_DUMP or 0 */
	SITE_LINE,	   /* a prototype, and a line in it */
	SITE_C,		   /* the entry of a lua_CFunction */
	SITE_TRACE,	   /* its number, and in version 2 its machine code */

	SITE_FUNCTION,	     /* a prototype, and its first line */
	SITE_TRACE_FUNCTION, /* the same, with a trace's number above FIRST_LINE_BITS */
	SITE_BUILTIN,	     /* its number */
	SITE_HOST,	     /* a return address */
	SITE_STATE,	     /* an enum vm_state */
};

#define FIRST_LINE_BITS 32

/* It is hashed as bytes, so it has no padding. */
struct site {
	uint64_t owner;
	uint64_t line;
	uint64_t trace;
	uint64_t code;
	uint32_t kind;
	union {
		uint32_t proto; /* or NO_PROTO */
		uint32_t name;	/* of a SITE_C, or NO_NAME */
	};
};

struct site_memo {
	uint64_t owner;
	uint64_t detail;
	uint64_t changes; /* the symtab's, when this was looked up */
	uint32_t kind;
	uint32_t site;
};

/* Set the first two, and the rest to zeroes. */
struct sites {
	struct symtab *symtab;
	bool splits_internal; /* the profiler's own symbol dump is a site apart */
	struct strset all;
	struct site_memo recent[2048];
};

void sites_deinit(struct sites *sites);

/* The slow half of sites_find(). */
bool sites_resolve(struct sites *sites, struct site_memo *memo, struct error *err);

/* Sites are numbered from 0 as they first occur. */
static inline bool sites_find(struct sites *sites, enum site_kind kind, uint64_t owner,
			      uint64_t detail, uint32_t *id, struct error *err)
{
	uint64_t hash = hash_u64(owner + (detail << 48));
	struct site_memo *memo = &sites->recent[hash % ARRAY_SIZE(sites->recent)];

	if (unlikely(memo->owner != owner || memo->detail != detail || memo->kind != kind ||
		     memo->changes != sites->symtab->changes)) {
		*memo = (struct site_memo){ owner, detail, sites->symtab->changes, kind, 0 };
		if (!sites_resolve(sites, memo, err))
			return false;
	}
	*id = memo->site;
	return true;
}

static inline uint32_t sites_count(const struct sites *sites)
{
	return strset_count(&sites->all);
}

static inline const struct site *sites_get(const struct sites *sites, uint32_t id)
{
	return (const void *)strset_get(&sites->all, id).data;
}

#endif
