#include "lib/remote/memory.h"

#include <string.h>

void memory_begin(struct memory *memory, struct memory_source source)
{
	memory->source = source;
	memory->spent = 0;
	memset(memory->addresses, 0, sizeof(memory->addresses));
}

static const uint8_t *page_at(struct memory *memory, uint64_t address)
{
	const size_t slot = address / MEMORY_PAGE % MEMORY_CACHED_PAGES;

	if (!address || address > INT64_MAX)
		return NULL;
	if (memory->addresses[slot] != address) {
		memory->addresses[slot] = address;
		memory->readable[slot] = memory->source.read_page(memory->source.context, address,
								  memory->pages[slot]);
	}
	return memory->readable[slot] ? memory->pages[slot] : NULL;
}

bool memory_read(struct memory *memory, uint64_t address, void *out, size_t size)
{
	memory->spent += MAX(size, MEMORY_LEAST_COST);
	if (memory->spent > MEMORY_BUDGET)
		return false;
	for (size_t done = 0; done < size;) {
		const size_t offset = (address + done) % MEMORY_PAGE;
		const size_t part = MIN(size - done, MEMORY_PAGE - offset);
		const uint8_t *page = page_at(memory, address + done - offset);

		if (!page)
			return false;
		memcpy((uint8_t *)out + done, page + offset, part);
		done += part;
	}
	return true;
}

uint64_t memory_integer(struct memory *memory, uint64_t address, size_t size)
{
	uint64_t value = 0;

	return memory_read(memory, address, &value, MIN(size, sizeof(value))) ? value : 0;
}

void *memory_copy(struct memory *memory, uint64_t address, size_t size)
{
	void *copy = malloc(MAX(size, 1));

	if (copy && memory_read(memory, address, copy, size))
		return copy;
	free(copy);
	return NULL;
}
