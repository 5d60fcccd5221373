#include "inject/exports.h"

#include <elf.h>
#include <string.h>

#define MAX_SEGMENTS 64
#define MAX_DYNAMIC_ENTRIES 512
#define MAX_CHAIN 4096
#define MAX_NAME 160

struct library {
	struct memory_reader memory;
	uint64_t base;
	uint64_t bias; /* 0 in a program that is not position-independent */
	uint64_t symbols;
	uint64_t strings;
	uint64_t gnu_hash;
};

/* What DT_GNU_HASH points at. A Bloom filter, the buckets and the chains follow. */
struct gnu_hash_header {
	uint32_t buckets;
	uint32_t first_symbol;
	uint32_t bloom_words;
	uint32_t bloom_shift;
};

#define READ(library, address, out) \
	(library)->memory.read((library)->memory.context, address, out, sizeof(*(out)))

static uint64_t find_dynamic(struct library *library)
{
	Elf64_Ehdr header;
	Elf64_Phdr segment;

	if (!READ(library, library->base, &header) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
		return 0;
	library->bias = header.e_type == ET_EXEC ? 0 : library->base;
	for (size_t i = 0; i < MIN(header.e_phnum, MAX_SEGMENTS); i++)
		if (READ(library, library->base + header.e_phoff + i * sizeof(segment), &segment) &&
		    segment.p_type == PT_DYNAMIC)
			return library->bias + segment.p_vaddr;
	return 0;
}

static bool find_tables(struct library *library)
{
	uint64_t dynamic = find_dynamic(library);
	Elf64_Dyn entry;

	for (size_t i = 0; dynamic && i < MAX_DYNAMIC_ENTRIES; i++) {
		uint64_t address;

		if (!READ(library, dynamic + i * sizeof(entry), &entry) || entry.d_tag == DT_NULL)
			break;
		/* glibc relocates these in place, and musl does not. */
		address = entry.d_un.d_ptr + (entry.d_un.d_ptr < library->base ? library->base : 0);
		if (entry.d_tag == DT_SYMTAB)
			library->symbols = address;
		else if (entry.d_tag == DT_STRTAB)
			library->strings = address;
		else if (entry.d_tag == DT_GNU_HASH)
			library->gnu_hash = address;
	}
	return library->symbols && library->strings && library->gnu_hash;
}

static uint32_t gnu_hash(const char *name)
{
	uint32_t hash = 5381;

	for (; *name; name++)
		hash = hash * 33 + (uint8_t)*name;
	return hash;
}

static uint64_t address_if_named(const struct library *library, uint64_t index, const char *name)
{
	size_t size = strlen(name) + 1;
	char found[MAX_NAME];
	Elf64_Sym symbol;

	if (size > sizeof(found) ||
	    !READ(library, library->symbols + index * sizeof(symbol), &symbol) ||
	    !library->memory.read(library->memory.context, library->strings + symbol.st_name, found,
				  size))
		return 0;
	/* An indirect function's address is that of its chooser. */
	if (memcmp(found, name, size) != 0 || symbol.st_shndx == SHN_UNDEF ||
	    ELF64_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC)
		return 0;
	return library->bias + symbol.st_value;
}

uint64_t find_export(struct memory_reader memory, uint64_t base, const char *name)
{
	struct library library = { .memory = memory, .base = base };
	uint32_t hash = gnu_hash(name), first, link = 0;
	struct gnu_hash_header table;
	uint64_t buckets, chains, address = 0;

	if (!find_tables(&library) || !READ(&library, library.gnu_hash, &table) || !table.buckets)
		return 0;
	buckets = library.gnu_hash + sizeof(table) + table.bloom_words * sizeof(uint64_t);
	chains = buckets + table.buckets * sizeof(first);
	if (!READ(&library, buckets + hash % table.buckets * sizeof(first), &first) ||
	    first < table.first_symbol)
		return 0;
	/* A link is its symbol's hash, but for the lowest bit, which ends the chain. */
	for (uint64_t i = first; !address && !(link & 1) && i - first < MAX_CHAIN; i++) {
		if (!READ(&library, chains + (i - table.first_symbol) * sizeof(link), &link))
			return 0;
		if ((link | 1) == (hash | 1))
			address = address_if_named(&library, i, name);
	}
	return address;
}
