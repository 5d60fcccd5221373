/*
 * Typed growing arrays. All zeroes is an empty one:
 *
 *	VEC(struct frame) frames;
 *	if (!vec_push(&frames, frame))
 *		return error_nomem(err);
 */
#ifndef PERFMAP_BASE_VEC_H
#define PERFMAP_BASE_VEC_H

#include "lib/base/compiler.h"

#define VEC(type)                \
	struct {                 \
		type *items;     \
		size_t count;    \
		size_t capacity; \
	}

/* A local one is freed by AUTO_FREE, because `items` comes first. */
#define vec_deinit(vec) \
	(free((vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)

/* Makes room for `total` items in all. False when memory runs out; the items are then untouched. */
#define vec_reserve(vec, total)                \
	((size_t)(total) <= (vec)->capacity || \
	 vec_grow(&(vec)->items, &(vec)->capacity, total, sizeof(*(vec)->items)))

#define vec_push(vec, ...)                     \
	(vec_reserve(vec, (vec)->count + 1) && \
	 ((vec)->items[(vec)->count] = (__VA_ARGS__), ++(vec)->count))

#define vec_sort(vec, compare) \
	vec_sort_items((vec)->items, (vec)->count, sizeof(*(vec)->items), compare)

/* `item` points at each in turn. The array must not grow meanwhile. */
#define vec_for_each(item, vec)                              \
	for (__typeof__(*(vec)->items) *item = (vec)->items; \
	     item && item < (vec)->items + (vec)->count; item++)

bool vec_grow(void *items, size_t *capacity, size_t total, size_t item_size);
void vec_sort_items(void *items, size_t count, size_t item_size,
		    int (*compare)(const void *, const void *));

#endif
