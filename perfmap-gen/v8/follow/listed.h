/*
 * What a journal now lists at each address. It follows the rule of the journal's readers: new code
 * evicts the whole of all code that it touches.
 */
#ifndef PERFMAP_V8_FOLLOW_LISTED_H
#define PERFMAP_V8_FOLLOW_LISTED_H

#include "lib/base/compiler.h"

enum listed_kind {
	LISTED_BYTECODE,
	LISTED_FUNCTION, /* its machine code */
	LISTED_CALL,	 /* one byte, for a function whose code was gone before it could be read */
	LISTED_BUILTIN,
	LISTED_REGEXP,
	LISTED_OTHER,
	LISTED_NAMELESS, /* a regular expression whose source has not been found yet */
};

struct listed {
	uint64_t start;
	uint32_t size;
	enum listed_kind kind;
	uint64_t identity; /* a function's two ids, a pattern's hash, or the code's owner */
	uint64_t shared;   /* where that function was last seen */
	uint64_t since;
	uint64_t trusted_until; /* after that, memory is asked again */
};

/* All zeroes is an empty one. */
struct listing {
	void *tree;
	size_t count;
};

void listing_deinit(struct listing *listing);

/* The result lasts until the next change. */
struct listed *listing_find(const struct listing *listing, uint64_t address);
void listing_remove(struct listing *listing, uint64_t start, uint32_t size);
/* False when memory runs out. */
bool listing_add(struct listing *listing, const struct listed *code);

#endif
