#include "lib/elf/symbols.h"

#include "lib/elf/debugfile.h"

#include <limits.h>

/* Marks a size that only says how much of the section is left. */
#define SIZE_IS_BOUND ((uint64_t)1 << 63)

/* Most names are shorter. */
#define FIRST_NAME_SIZE 256
/* How many labels may lie inside one function. */
#define LABELS_MAX 4096

enum table {
	TABLE_FULL,
	TABLE_DYNAMIC,
	TABLE_COUNT
};

/* "" if it is damaged. */
static const char *name_at(struct elf_lazy_table *table, uint64_t offset)
{
	const uint64_t left = offset < table->strings.sh_size ? table->strings.sh_size - offset : 0;
	uint32_t id;

	if (table->names)
		return left ? table->names + offset : "";
	for (size_t size = FIRST_NAME_SIZE; size <= ELF_FEW_NAMES; size *= 8) {
		AUTO_FREE char *name = malloc(size);
		ssize_t got = name ? pread(table->fd, name, MIN(size, left),
					   (off_t)(table->strings.sh_offset + offset))
				   : -1;

		if (got > 0 && memchr(name, '\0', (size_t)got))
			return strset_intern(&table->read, span_of(name), &id)
				       ? strset_get(&table->read, id).data
				       : "";
		if (got < (ssize_t)size)
			break;
	}
	return "";
}

/* Assembly often leaves the size out. In a full table, such a function runs up to the next. */
static uint64_t bound_by_section(Elf *elf, const GElf_Sym *entry)
{
	GElf_Shdr section;

	if (!gelf_getshdr(elf_getscn(elf, entry->st_shndx), &section) ||
	    entry->st_value - section.sh_addr >= section.sh_size)
		return 0;
	return (section.sh_addr + section.sh_size - entry->st_value) | SIZE_IS_BOUND;
}

/* perf also takes the labels of hand-written assembly, but not ARM's "$x" markers. */
static bool is_function(struct elf_lazy_table *table, const GElf_Sym *entry)
{
	unsigned int type = GELF_ST_TYPE(entry->st_info);
	GElf_Shdr section;

	if (entry->st_shndx == SHN_UNDEF || !entry->st_name ||
	    entry->st_name >= table->strings.sh_size)
		return false;
	if (type != STT_NOTYPE)
		return type == STT_FUNC || type == STT_GNU_IFUNC;
	return GELF_ST_VISIBILITY(entry->st_other) == STV_DEFAULT &&
	       gelf_getshdr(elf_getscn(table->elf, entry->st_shndx), &section) &&
	       (section.sh_flags & SHF_EXECINSTR) &&
	       entry->st_value - section.sh_addr < section.sh_size &&
	       *name_at(table, entry->st_name) != '$';
}

static Elf_Scn *find_table(const struct elf_file *file, uint32_t type, GElf_Shdr *header)
{
	Elf_Scn *section = NULL;

	while ((section = elf_nextscn(file->elf, section)) && gelf_getshdr(section, header))
		if (header->sh_type == type)
			return section;
	return NULL;
}

static bool add_table(struct elf_symbols *symbols, const struct elf_file *file, enum table which,
		      bool is_lazy)
{
	const uint32_t type = which == TABLE_FULL ? SHT_SYMTAB : SHT_DYNSYM;
	struct elf_lazy_table *table = &symbols->tables[which];
	GElf_Shdr header;
	Elf_Scn *section = find_table(file, type, &header);
	GElf_Sym entry;

	if (!section || !gelf_getshdr(elf_getscn(file->elf, header.sh_link), &table->strings))
		return true;
	if (!is_lazy || table->strings.sh_size <= ELF_FEW_NAMES) {
		const struct elf_table whole = elf_file_table(file, type);

		if (!whole.count)
			return true;
		table->names = whole.strings.data;
		table->strings.sh_size = whole.strings.size;
	}
	table->elf = file->elf;
	table->fd = file->fd;
	table->entries = elf_getdata(section, NULL);
	if (table->entries &&
	    !vec_reserve(&symbols->order,
			 symbols->order.count + table->entries->d_size / sizeof(entry)))
		return false;
	for (int i = 0; i < INT_MAX && gelf_getsym(table->entries, i, &entry); i++)
		if (is_function(table, &entry) &&
		    !vec_push(&symbols->order,
			      (struct keyed){ entry.st_value, (size_t)i * TABLE_COUNT + which }))
			return false;
	return true;
}

static struct elf_symbol symbol_at(struct elf_symbols *symbols, size_t at, bool with_name)
{
	const size_t index = symbols->order.items[at].index;
	struct elf_lazy_table *table = &symbols->tables[index % TABLE_COUNT];
	struct elf_symbol symbol;
	GElf_Sym entry = { 0 };

	gelf_getsym(table->entries, (int)(index / TABLE_COUNT), &entry);
	symbol = (struct elf_symbol){ entry.st_value, entry.st_size & ~SIZE_IS_BOUND,
				      with_name ? name_at(table, entry.st_name) : "",
				      GELF_ST_BIND(entry.st_info) };
	if (!symbol.size && index % TABLE_COUNT == TABLE_FULL)
		symbol.size = bound_by_section(table->elf, &entry);
	return symbol;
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

/* The best of the symbols at the address of the one at `*at`. Moves that to the first of them. */
static struct elf_symbol best_alias(struct elf_symbols *symbols, size_t *at, bool with_name)
{
	const struct keyed *order = symbols->order.items;
	struct elf_symbol best;

	while (*at && order[*at - 1].key == order[*at].key)
		--*at;
	best = symbol_at(symbols, *at, with_name);
	for (size_t i = *at + 1; i < symbols->order.count && order[i].key == best.address; i++) {
		const struct elf_symbol alias = symbol_at(symbols, i, with_name);

		if (compare_aliases(&alias, &best) < 0)
			best = alias;
	}
	return best;
}

/* A label without a size belongs to the function that it lies in, if one with a size reaches it. */
static size_t owner_of(struct elf_symbols *symbols, size_t at)
{
	const uint64_t address = symbols->order.items[at].key;
	struct elf_symbol symbol = best_alias(symbols, &at, false);
	size_t owner = at;

	while (!has_own_size(&symbol) && owner && at - owner < LABELS_MAX) {
		owner--;
		symbol = best_alias(symbols, &owner, false);
	}
	return has_own_size(&symbol) && address - symbol.address < symbol.size ? owner : at;
}

static void settle_size(struct elf_symbol *symbol)
{
	symbol->size = MIN(symbol->size & ~SIZE_IS_BOUND, UINT64_MAX - symbol->address);
}

bool elf_symbols_look_up(struct elf_symbols *symbols, uint64_t address, struct elf_symbol *out)
{
	const uint64_t *known;
	size_t low = 0, high = symbols->order.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (symbols->order.items[middle].key <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return false;
	low = owner_of(symbols, low - 1);
	known = u64map_find(&symbols->looked_up, low);
	if (known) {
		*out = symbols->items[*known];
	} else {
		*out = best_alias(symbols, &low, true);
		settle_size(out);
		/* Without the memory, it is only read again the next time. */
		if (vec_push(symbols, *out))
			u64map_set(&symbols->looked_up, low, symbols->count - 1);
	}
	return *out->name && address - out->address < MAX(out->size, 1);
}

static bool list_all(struct elf_symbols *symbols)
{
	bool last_has_size = false;

	for (size_t at = 0; at < symbols->order.count; at++) {
		struct elf_symbol *last =
			symbols->count ? &symbols->items[symbols->count - 1] : NULL;
		struct elf_symbol symbol;

		if (at && symbols->order.items[at].key == symbols->order.items[at - 1].key)
			continue;
		symbol = best_alias(symbols, &at, true);
		if (!*symbol.name || (last && last_has_size && !has_own_size(&symbol) &&
				      symbol.address - last->address < last->size))
			continue;
		if (last)
			last->size = MIN(last->size, symbol.address - last->address);
		last_has_size = has_own_size(&symbol);
		settle_size(&symbol);
		if (!vec_push(symbols, symbol))
			return false;
	}
	return true;
}

/* A large full table has the dynamic symbols too. A small one may be what strip has left. */
static bool needs_dynamic_table(const struct elf_symbols *symbols)
{
	const Elf_Data *full = symbols->tables[TABLE_FULL].entries;
	GElf_Shdr dynamic;

	return !full || full->d_size <= ELF_FEW_NAMES ||
	       !find_table(&symbols->file, SHT_DYNSYM, &dynamic) || full->d_size < dynamic.sh_size;
}

static bool open_tables(struct elf_symbols *symbols, int fd, const char *path, const char *cache,
			bool is_lazy, struct error *err)
{
	GElf_Shdr header;

	*symbols = (struct elf_symbols){ 0 };
	if (!elf_file_open(&symbols->file, fd, err))
		return false;
	if (!find_table(&symbols->file, SHT_SYMTAB, &header) || !header.sh_size)
		debug_file_open(&symbols->debug_file, &symbols->file, path, cache);
	if (add_table(symbols, symbols->debug_file.elf ? &symbols->debug_file : &symbols->file,
		      TABLE_FULL, is_lazy) &&
	    (!needs_dynamic_table(symbols) ||
	     add_table(symbols, &symbols->file, TABLE_DYNAMIC, is_lazy)) &&
	    sort_keyed(symbols->order.items, symbols->order.count) &&
	    (is_lazy || list_all(symbols)))
		return true;
	elf_symbols_close(symbols);
	return error_nomem(err);
}

bool elf_symbols_open_lazily(struct elf_symbols *symbols, int fd, const char *path,
			     const char *cache, struct error *err)
{
	return open_tables(symbols, fd, path, cache, true, err);
}

bool elf_symbols_open_from(struct elf_symbols *symbols, int fd, const char *path, const char *cache,
			   struct error *err)
{
	return open_tables(symbols, fd, path, cache, false, err);
}

void elf_symbols_close(struct elf_symbols *symbols)
{
	vec_deinit(symbols);
	vec_deinit(&symbols->order);
	for (size_t i = 0; i < TABLE_COUNT; i++)
		strset_deinit(&symbols->tables[i].read);
	u64map_deinit(&symbols->looked_up);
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
