/*
 * Finds what a library exports by reading the target's memory rather than the file, which an
 * upgrade may have replaced and which only root could then open.
 */
#ifndef PERFMAP_INJECT_EXPORTS_H
#define PERFMAP_INJECT_EXPORTS_H

#include "lib/base/compiler.h"

struct memory_reader {
	/* All of it, or false. */
	bool (*read)(const void *context, uint64_t address, void *out, size_t size);
	const void *context;
};

/* `base` is where the library's ELF header is mapped. Returns the symbol's address, or 0. */
uint64_t find_export(struct memory_reader memory, uint64_t base, const char *name);

#endif
