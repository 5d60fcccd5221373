/* An ELF file opened through libelf: where its parts are loaded, and what it defines by name. */
#ifndef PERFMAP_ELF_FILE_H
#define PERFMAP_ELF_FILE_H

#include "lib/base/error.h"
#include "lib/base/span.h"
#include "lib/base/vec.h"

#include <gelf.h>

struct elf_file {
	Elf *elf;
	int fd;
	VEC(GElf_Phdr) segments; /* the loaded ones */
};

/*
 * Takes the descriptor over, also when it fails; the error does not name the file. The file is
 * read, not mapped, so that its owner cannot crash us by truncating it.
 */
bool elf_file_open(struct elf_file *file, int fd, struct error *err);
/* Safe on all zeroes, and after a failed open. */
void elf_file_close(struct elf_file *file);

/* The address, as the file's symbols count them, of the byte at an offset. */
bool elf_file_address(const struct elf_file *file, uint64_t offset, uint64_t *address);

/* What to add to the file's addresses, given where a piece of it is mapped. */
bool elf_file_bias(const struct elf_file *file, uint64_t start, uint64_t offset, bool executable,
		   uint64_t *bias);

/* A section's bytes, which last until the file is closed; empty if there is no such section. */
struct span elf_file_section(const struct elf_file *file, const char *name);

/* One of the symbol tables: SHT_DYNSYM or SHT_SYMTAB. `count` is 0 if the file has none. */
struct elf_table {
	Elf_Data *data;
	struct span strings;
	size_t count;
};

struct elf_table elf_file_table(const struct elf_file *file, uint32_t type);
/* The name of a symbol that the file defines, or NULL for any other entry. */
const char *elf_table_get(const struct elf_table *table, size_t index, GElf_Sym *symbol);

/* Looks for an exported function or object. */
bool elf_file_export(const struct elf_file *file, const char *name, GElf_Sym *symbol);

#endif
