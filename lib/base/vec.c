#include "lib/base/vec.h"

#include <string.h>

/* `items` is the address of a pointer of any type, hence the copies. */
bool vec_grow(void *items, size_t *capacity, size_t total, size_t item_size)
{
	size_t wanted = MAX(total, *capacity + *capacity / 2 + 8);
	void *old, *grown;

	memcpy(&old, items, sizeof(old));
	grown = reallocarray(old, wanted, item_size);
	if (!grown)
		return false;
	memcpy(items, &grown, sizeof(grown));
	*capacity = wanted;
	/* cppcheck-suppress memleak ; the copy above keeps it */
	return true;
}

/* qsort() may not be given a null pointer, even with nothing to sort. */
void vec_sort_items(void *items, size_t count, size_t item_size,
		    int (*compare)(const void *, const void *))
{
	if (count > 1)
		qsort(items, count, item_size, compare);
}
