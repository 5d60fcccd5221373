/* Sorting by a 64-bit key in linear time, for the places where qsort() shows in a profile. */
#ifndef PERFMAP_BASE_SORT_H
#define PERFMAP_BASE_SORT_H

#include "lib/base/compiler.h"

struct keyed {
	uint64_t key;
	size_t index; /* of the item that the key belongs to */
};

/* Equal keys keep their order. False when memory runs out. */
bool sort_keyed(struct keyed *items, size_t count);

#endif
