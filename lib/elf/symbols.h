/* The functions of an ELF file, from its own tables and from its debug file. */
#ifndef PERFMAP_ELF_SYMBOLS_H
#define PERFMAP_ELF_SYMBOLS_H

#include "lib/base/sort.h"
#include "lib/base/strset.h"
#include "lib/elf/file.h"

struct elf_symbol {
	uint64_t address;
	uint64_t size;
	const char *name; /* still mangled */
	uint8_t binding;  /* STB_GLOBAL, STB_WEAK or STB_LOCAL */
};

/* A symbol table whose names are read as they are needed, unless they take ELF_FEW_NAMES or less.
 */
#define ELF_FEW_NAMES MIB

struct elf_lazy_table {
	Elf *elf;
	int fd;
	Elf_Data *entries;
	GElf_Shdr strings;
	const char *names;  /* all of them, if they were read at once */
	struct strset read; /* or else those so far */
};

struct elf_symbols {
	/* By address, without overlaps. Of a function's aliases, the one that perf would choose. */
	struct elf_symbol *items;
	size_t count;
	size_t capacity;
	struct elf_file file;
	struct elf_file debug_file;

	struct elf_lazy_table tables[2]; /* the full one, and the dynamic one */
	VEC(struct keyed) order;	 /* by address, each function's entry and table */
	struct u64map looked_up;	 /* from a place in that order to one in `items` */
};

/*
 * Takes the descriptor over, also when it fails; the error does not name the file. `path` and
 * `cache` are more places for its debug file: see debug_file_open().
 */
bool elf_symbols_open_from(struct elf_symbols *symbols, int fd, const char *path, const char *cache,
			   struct error *err);
/*
 * The same, but `items` gets only those that are asked for, and it answers only
 * elf_symbols_look_up(). Node has 12 MiB of names, of which a recording needs a few hundred.
 */
bool elf_symbols_open_lazily(struct elf_symbols *symbols, int fd, const char *path,
			     const char *cache, struct error *err);
/* Safe on all zeroes, and after a failed open. */
void elf_symbols_close(struct elf_symbols *symbols);

/* The function that holds the address, or NULL: never a neighbour. */
const struct elf_symbol *elf_symbols_find(const struct elf_symbols *symbols, uint64_t address);

/* The same, for those that were opened lazily. The name lasts until they are closed. */
bool elf_symbols_look_up(struct elf_symbols *symbols, uint64_t address, struct elf_symbol *out);

#endif
