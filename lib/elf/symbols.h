/* The functions of an ELF file, from its own tables and from its debug file. */
#ifndef PERFMAP_ELF_SYMBOLS_H
#define PERFMAP_ELF_SYMBOLS_H

#include "lib/elf/file.h"

struct elf_symbol {
	uint64_t address;
	uint64_t size;
	const char *name; /* still mangled */
	uint8_t binding;  /* STB_GLOBAL, STB_WEAK or STB_LOCAL */
};

struct elf_symbols {
	/* By address, without overlaps. Of a function's aliases, the one that perf would choose. */
	struct elf_symbol *items;
	size_t count;
	size_t capacity;
	struct elf_file file;
	struct elf_file debug_file;
};

/* Takes the descriptor over, also when it fails; the error does not name the file. */
bool elf_symbols_open(struct elf_symbols *symbols, int fd, struct error *err);
/* The same, with more places for its debug file: see debug_file_open(). */
bool elf_symbols_open_from(struct elf_symbols *symbols, int fd, const char *path, const char *cache,
			   struct error *err);
/* Safe on all zeroes, and after a failed open. */
void elf_symbols_close(struct elf_symbols *symbols);

/* The function that holds the address, or NULL: never a neighbour. */
const struct elf_symbol *elf_symbols_find(const struct elf_symbols *symbols, uint64_t address);

#endif
