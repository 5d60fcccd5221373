/* What each site is called in the output. */
#ifndef PERFMAP_MEMPROF_OUTPUT_LABELS_H
#define PERFMAP_MEMPROF_OUTPUT_LABELS_H

#include "perfmap-gen/memprof/profile.h"

#include <inttypes.h>

/* What Tarantool calls a chunk whose name has several lines. */
#define ALIAS_FORMAT "function_alias_%" PRIu64

enum spelling {
	SPELLING_TARANTOOL, /* @cart.lua:44, say_hello:0x7fb48ce6d119 */
	SPELLING_LINE,	    /* Lua:cart.lua:44, say_hello */
	SPELLING_FUNCTION,  /* Lua:cart.lua:41, where the function is defined */
};

struct label_style {
	enum spelling spelling;
	bool tiers;    /* keep bytecode and each trace apart */
	bool escaped;  /* no control bytes */
	bool in_stack; /* no semicolons */
};

/* All zeroes is ready for labels_make(). */
struct labels {
	struct label_style style;
	struct strset all;
	VEC(uint32_t) by_site;
	struct u64map aliases; /* their numbers, by chunk */
};

void labels_deinit(struct labels *labels);

bool labels_make(struct labels *labels, const struct profile *profile, struct label_style style,
		 struct error *err);

static inline struct span labels_of_site(const struct labels *labels, uint32_t site)
{
	return strset_get(&labels->all, labels->by_site.items[site]);
}

/* Adds text that came from the stream, as the style allows. */
void labels_add_foreign(const struct labels *labels, struct text *out, struct span text);

/* Byte by byte, whatever the locale. */
int labels_compare(struct span a, struct span b);

/* Adds "Lua:cart.lua:41" with `tier` after the first colon, or a built-in's name. */
void labels_add_lua(struct text *out, const struct symtab *symtab, uint32_t proto, const char *tier,
		    uint64_t line);
/* Adds "Lua:*cart.lua:41 [trace 12]". `proto` may be NO_PROTO. */
void labels_add_trace(struct text *out, const struct symtab *symtab, uint32_t proto, uint64_t line,
		      uint64_t number);

#endif
