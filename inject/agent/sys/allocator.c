/*
 * The agent's own malloc(), which is hidden from the application. With glibc's, our thread would
 * get an arena: 64 MiB of address space that is never given back. This one also takes no lock, so
 * it works in a signal handler and after a raw fork. It suits only a few blocks at a time.
 */
#include "inject/agent/sys/allocator.h"

#include "inject/agent/sys/syscalls.h"

#include <string.h>

#define HIDDEN __attribute__((visibility("hidden")))
#define UNIT (64 * KIB)

struct block {
	size_t size; /* of the mapping */
	max_align_t data[];
};

/* Freed blocks of one unit. They spare V8's hook two system calls for each buffer that it needs. */
static _Atomic(struct block *) spares[16];

static struct block *block_of(void *data)
{
	return (struct block *)((char *)data - offsetof(struct block, data));
}

static struct block *take_spare(void)
{
	struct block *block = NULL;

	for (size_t i = 0; !block && i < ARRAY_SIZE(spares); i++)
		block = spares[i] ? atomic_exchange(&spares[i], NULL) : NULL;
	return block;
}

static void *resize(struct block *block, size_t count, size_t item_size)
{
	size_t size;

	if (__builtin_mul_overflow(count, item_size, &size) || size > PTRDIFF_MAX)
		return NULL;
	size = roundup(offsetof(struct block, data) + size, UNIT);
	if (!block && size == UNIT)
		block = take_spare();
	if (block && size <= block->size)
		return block->data;
	block = block ? (void *)syscall(SYS_mremap, block, block->size, size, MREMAP_MAYMOVE)
		      : sys_map(size, MAP_PRIVATE);
	if (!block || block == MAP_FAILED)
		return NULL;
	block->size = size;
	return block->data;
}

HIDDEN void *reallocarray(void *ptr, size_t nmemb, size_t size)
{
	return resize(ptr ? block_of(ptr) : NULL, nmemb, size);
}

HIDDEN void *realloc(void *ptr, size_t size)
{
	return reallocarray(ptr, 1, size);
}

HIDDEN void *malloc(size_t size)
{
	return resize(NULL, 1, size);
}

HIDDEN void *calloc(size_t nmemb, size_t size)
{
	void *data = resize(NULL, nmemb, size);

	return data && block_of(data)->size == UNIT ? memset(data, 0, nmemb * size) : data;
}

HIDDEN void free(void *ptr)
{
	struct block *block = ptr ? block_of(ptr) : NULL;

	for (size_t i = 0; block && block->size == UNIT && i < ARRAY_SIZE(spares); i++)
		block = atomic_exchange(&spares[i], block);
	if (block)
		sys_unmap(block, block->size);
}

void allocator_trim(void)
{
	for (struct block *block; (block = take_spare());)
		sys_unmap(block, block->size);
}
