#include "lib/elf/symbols.h"

#include "lib/base/sort.h"
#include "lib/elf/debugfile.h"

/* Marks a size that only says how much of the section is left. */
#define SIZE_IS_BOUND ((uint64_t)1 << 63)

/* Assembly often leaves the size out. In a full table, such a function runs up to the next. */
static uint64_t bound_by_section(const struct elf_file *file, const GElf_Sym *entry)
{
	GElf_Shdr section;

	if (!gelf_getshdr(elf_getscn(file->elf, entry->st_shndx), &section) ||
	    entry->st_value - section.sh_addr >= section.sh_size)
		return 0;
	return (section.sh_addr + section.sh_size - entry->st_value) | SIZE_IS_BOUND;
}

/* perf also takes the labels of hand-written assembly, but not ARM's "$x" markers. */
static bool is_function(const struct elf_file *file, const GElf_Sym *entry, const char *name)
{
	unsigned int type = GELF_ST_TYPE(entry->st_info);
	GElf_Shdr section;

	if (type != STT_NOTYPE)
		return type == STT_FUNC || type == STT_GNU_IFUNC;
	return name[0] != '$' && GELF_ST_VISIBILITY(entry->st_other) == STV_DEFAULT &&
	       gelf_getshdr(elf_getscn(file->elf, entry->st_shndx), &section) &&
	       (section.sh_flags & SHF_EXECINSTR) &&
	       entry->st_value - section.sh_addr < section.sh_size;
}

static bool add_table(struct elf_symbols *symbols, const struct elf_file *file, uint32_t type)
{
	struct elf_table table = elf_file_table(file, type);
	GElf_Sym entry;

	for (size_t i = 0; i < table.count; i++) {
		struct elf_symbol symbol = { .name = elf_table_get(&table, i, &entry) };

		if (!symbol.name || !is_function(file, &entry, symbol.name))
			continue;
		symbol.address = entry.st_value;
		symbol.binding = GELF_ST_BIND(entry.st_info);
		symbol.size = entry.st_size & ~SIZE_IS_BOUND;
		if (!symbol.size && type == SHT_SYMTAB)
			symbol.size = bound_by_section(file, &entry);
		if (!vec_push(symbols, symbol))
			return false;
	}
	return true;
}

static bool has_own_size(const struct elf_symbol *symbol)
{
	return symbol->size && !(symbol->size & SIZE_IS_BOUND);
}

static int binding_rank(const struct elf_symbol *symbol)
{
	return symbol->binding == STB_GLOBAL ? 0 : symbol->binding == STB_WEAK ? 2 : 1;
}

/* Among aliases: sized, then global, then fewest leading underscores, then the longest name. */
static int compare_aliases(const struct elf_symbol *a, const struct elf_symbol *b)
{
	int order = has_own_size(b) - has_own_size(a);

	if (!order)
		order = binding_rank(a) - binding_rank(b);
	if (!order)
		order = COMPARE(strspn(a->name, "_"), strspn(b->name, "_"));
	if (!order)
		order = COMPARE(strcspn(b->name, "@"), strcspn(a->name, "@"));
	return order ? order : strcmp(a->name, b->name);
}

/* Node has 100,000 symbols, and qsort() alone would be most of a short resolve. */
static bool sort_symbols(struct elf_symbols *symbols)
{
	AUTO_FREE struct keyed *order = calloc(symbols->count + 1, sizeof(*order));
	struct elf_symbol *sorted;

	for (size_t i = 0; order && i < symbols->count; i++)
		order[i] = (struct keyed){ symbols->items[i].address, i };
	if (!order || !sort_keyed(order, symbols->count))
		return false;
	sorted = calloc(symbols->count + 1, sizeof(*sorted));
	if (!sorted)
		return false;
	for (size_t i = 0, first = 0; i < symbols->count; i++) {
		sorted[i] = symbols->items[order[i].index];
		if (order[i].key != order[first].key)
			first = i;
		else if (i != first && compare_aliases(&sorted[i], &sorted[first]) < 0)
			sorted[first] = sorted[i];
	}
	free(symbols->items);
	symbols->items = sorted;
	symbols->capacity = symbols->count;
	return true;
}

/* Of the symbols at one address, the best is the first. */
static void drop_overlaps(struct elf_symbols *symbols)
{
	struct elf_symbol *last = NULL;
	bool last_has_size = false;

	vec_for_each(symbol, symbols) {
		uint64_t distance = last ? symbol->address - last->address : 0;

		if (last && (!distance ||
			     (last_has_size && !has_own_size(symbol) && distance < last->size)))
			continue;
		if (last)
			last->size = MIN(last->size, distance);
		last = last ? last + 1 : symbols->items;
		last_has_size = has_own_size(symbol);
		*last = *symbol;
		last->size = MIN(last->size & ~SIZE_IS_BOUND, UINT64_MAX - last->address);
	}
	symbols->count = last ? (size_t)(last + 1 - symbols->items) : 0;
}

bool elf_symbols_open_from(struct elf_symbols *symbols, int fd, const char *path, const char *cache,
			   struct error *err)
{
	*symbols = (struct elf_symbols){ 0 };
	if (!elf_file_open(&symbols->file, fd, err))
		return false;
	if (!elf_file_table(&symbols->file, SHT_SYMTAB).count)
		debug_file_open(&symbols->debug_file, &symbols->file, path, cache);
	if (!add_table(symbols, symbols->debug_file.elf ? &symbols->debug_file : &symbols->file,
		       SHT_SYMTAB) ||
	    !add_table(symbols, &symbols->file, SHT_DYNSYM) || !sort_symbols(symbols)) {
		elf_symbols_close(symbols);
		return error_nomem(err);
	}
	drop_overlaps(symbols);
	return true;
}

bool elf_symbols_open(struct elf_symbols *symbols, int fd, struct error *err)
{
	return elf_symbols_open_from(symbols, fd, NULL, NULL, err);
}

void elf_symbols_close(struct elf_symbols *symbols)
{
	vec_deinit(symbols);
	elf_file_close(&symbols->file);
	elf_file_close(&symbols->debug_file);
}

static int compare_address(const void *key, const void *item)
{
	const struct elf_symbol *symbol = item;
	uint64_t address = *(const uint64_t *)key;

	return address < symbol->address ? -1 : address - symbol->address >= MAX(symbol->size, 1);
}

const struct elf_symbol *elf_symbols_find(const struct elf_symbols *symbols, uint64_t address)
{
	if (!symbols->count)
		return NULL;
	return bsearch(&address, symbols->items, symbols->count, sizeof(*symbols->items),
		       compare_address);
}
