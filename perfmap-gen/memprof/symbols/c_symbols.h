/* The C symbols of a stream: addresses and names, with no sizes and no word on their library. */
#ifndef PERFMAP_MEMPROF_SYMBOLS_C_SYMBOLS_H
#define PERFMAP_MEMPROF_SYMBOLS_C_SYMBOLS_H

#include "lib/base/strset.h"

#define NO_NAME UINT32_MAX

/* All zeroes is an empty one. */
struct natives {
	struct strset names; /* mangled, without their @VERSION */
	/* The number of the table in the upper half, and the name in the lower. */
	struct u64map by_address;
	uint32_t table;
	/* What tells an import from a function that happens to start a page. */
	struct u64map names_within_pages;
	struct strset page_starts;
};

void natives_deinit(struct natives *natives);

/* These two are false when memory runs out. */
bool natives_define(struct natives *natives, uint64_t address, struct span name);
/* A function is known to start here, whether or not it has a symbol. */
bool natives_note_entry(struct natives *natives, uint64_t address);

/* Two names for one address are aliases within a table, and successors across tables. */
static inline void natives_end_table(struct natives *natives)
{
	natives->table++;
}

/* The name of the function that starts exactly there, or NO_NAME. */
uint32_t natives_name_at(const struct natives *natives, uint64_t address);

/* Adds to `bases` the addresses that are no function's, but where an object was loaded. */
bool natives_find_bases(const struct natives *natives, struct u64map *bases);

#endif
