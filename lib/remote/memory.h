/*
 * A view of a target's memory, through a cache of pages. The target runs on while we look, so
 * whatever is read may be stale or torn: a failed read is ordinary, and is no error.
 */
#ifndef PERFMAP_REMOTE_MEMORY_H
#define PERFMAP_REMOTE_MEMORY_H

#include "lib/base/compiler.h"

/* The unit in which we read. The kernel's pages may be a multiple of it. */
#define MEMORY_PAGE 4096U
#define MEMORY_CACHED_PAGES 256U

/* Objects that lead us in circles make reads fail after so many bytes, at least 16 for each. */
#define MEMORY_BUDGET (4 * GIB)
#define MEMORY_LEAST_COST 16U

/* For a buffer that receives an object, whose fields are then read in place. */
#define OBJECT_ALIGNED _Alignas(uint64_t)

struct memory_source {
	bool (*read_page)(void *context, uint64_t address, uint8_t *page);
	/* Reads up to `size` bytes of a program's code or constants, and says how many. */
	size_t (*read_code)(void *context, uint64_t address, uint8_t *code, size_t size);
	void *context;
};

struct memory {
	struct memory_source source;
	uint64_t spent; /* of the budget; a long look may clear this between its steps */
	uint64_t addresses[MEMORY_CACHED_PAGES];
	bool readable[MEMORY_CACHED_PAGES];
	uint8_t pages[MEMORY_CACHED_PAGES][MEMORY_PAGE];
};

/* Starts a new look, and forgets what the last one saw. */
void memory_begin(struct memory *memory, struct memory_source source);

bool memory_read(struct memory *memory, uint64_t address, void *out, size_t size);
/* Up to eight bytes, as a number; 0 if they cannot be read. */
uint64_t memory_integer(struct memory *memory, uint64_t address, size_t size);
/* A copy for the caller to free, or NULL. */
void *memory_copy(struct memory *memory, uint64_t address, size_t size);

#endif
