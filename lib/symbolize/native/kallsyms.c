#include "lib/symbolize/native/kallsyms.h"

#include "lib/base/file.h"
#include "lib/perfdata/features.h"

#include <fcntl.h>

#define KERNEL_NAME "[kernel.kallsyms]"
#define KALLSYMS_SIZE_MAX (256 * MIB)

/* Kallsyms has no sizes. A module's last function is taken to be this long, as perf does. */
#define LAST_SYMBOL_SIZE 4096

/* There are over 100,000, so the rest of a line is parsed only if it is needed. */
struct kernel_symbol {
	uint64_t address;
	const char *name; /* in the text: "name\t[module]\n" */
};

struct symbol_parts {
	struct span name;
	struct span module;
};

static void table_deinit(struct kallsyms_table *table)
{
	input_close(&table->in);
	vec_deinit(&table->symbols);
}

void kallsyms_deinit(struct kallsyms *kernel)
{
	table_deinit(&kernel->cached);
	table_deinit(&kernel->running);
}

void kallsyms_note_mapping(struct kallsyms *kernel, const struct perf_meta *meta,
			   const struct perf_mmap *mmap)
{
	struct span anchor = span_of(mmap->path);
	struct build_id id;
	const char *path;

	if (!span_skip(&anchor, KERNEL_NAME))
		return;
	snprintf(kernel->anchor, sizeof(kernel->anchor), "%s", anchor.data);
	kernel->anchor_address = mmap->file_offset;
	kernel->start = mmap->start;
	kernel->end = mmap->start + mmap->size;
	kernel->id = mmap->build_id;
	for (size_t at = 0; !kernel->id.size && perf_feature_next_build_id(meta, &at, &path, &id);)
		if (strcmp(path, KERNEL_NAME) == 0)
			kernel->id = id;
}

/* "ffffffff81000000 T name\t[module]". Whoever may not know the addresses sees zeroes. */
static bool parse_line(struct span line, struct kernel_symbol *symbol)
{
	const struct span address = span_cut(&line, ' ');

	if (line.size < sizeof("T ") || line.data[1] != ' ' || !*line.data ||
	    !strchr("TtWw", *line.data) || line.data[2] == '$')
		return false;
	symbol->name = line.data + strlen("T ");
	return span_to_hex(address, &symbol->address) && symbol->address;
}

static struct symbol_parts parts_of(const struct kallsyms_table *table,
				    const struct kernel_symbol *symbol)
{
	struct span rest = span_between(symbol->name, (const char *)table->in.window.end);
	struct span line = span_cut(&rest, '\n'), name = span_cut(&line, '\t');

	return (struct symbol_parts){ name, line };
}

static bool is_anchor(const struct kallsyms *kernel, const struct kallsyms_table *table,
		      const struct kernel_symbol *symbol)
{
	const struct symbol_parts parts = parts_of(table, symbol);

	return !parts.module.size && span_is(parts.name, kernel->anchor);
}

static int compare_symbols(const void *left, const void *right)
{
	const struct kernel_symbol *a = left, *b = right;

	return a->address != b->address ? COMPARE(a->address, b->address)
					: COMPARE(a->name, b->name);
}

/* A table that cannot be read stays empty. Takes the descriptor, which may be -1, over. */
static void load(struct kallsyms_table *table, const struct kallsyms *kernel, int fd)
{
	struct kernel_symbol symbol;
	uint64_t latest = 0;
	bool sorted = true, anchored = !kernel->anchor_address;
	struct error ignored;
	struct span rest;

	table->loaded = true;
	if (fd < 0 || !input_adopt(&table->in, fd, KERNEL_NAME, &ignored) ||
	    !input_fill(&table->in, KALLSYMS_SIZE_MAX, &ignored))
		return;
	rest = span_between((const char *)table->in.window.at, (const char *)table->in.window.end);
	while (rest.size) {
		if (!parse_line(span_cut(&rest, '\n'), &symbol))
			continue;
		if (!vec_push(&table->symbols, symbol)) {
			vec_deinit(&table->symbols);
			return;
		}
		if (!anchored && is_anchor(kernel, table, &symbol)) {
			table->shift = kernel->anchor_address - symbol.address;
			anchored = true;
		}
		sorted &= symbol.address >= latest;
		latest = symbol.address;
	}
	if (!sorted)
		vec_sort(&table->symbols, compare_symbols);
}

static bool is_running(const struct build_id *id)
{
	CLEANUP(text_deinit) struct text notes = { 0 };

	return !id->size || (file_read_at(AT_FDCWD, "/sys/kernel/notes", &notes) && notes.size &&
			     memmem(notes.data, notes.size, id->bytes, id->size));
}

/* Of several names for one address, perf shows the last. */
static struct span find(const struct kallsyms_table *table, uint64_t address)
{
	const struct kernel_symbol *symbols = table->symbols.items;
	size_t low = 0, high = table->symbols.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (symbols[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return span_of("");
	if (address - symbols[low - 1].address >= LAST_SYMBOL_SIZE &&
	    (low == table->symbols.count || !span_equal(parts_of(table, &symbols[low]).module,
							parts_of(table, &symbols[low - 1]).module)))
		return span_of("");
	return parts_of(table, &symbols[low - 1]).name;
}

/*
 * The cached copy is much quicker to read, but may be of an earlier boot. The kernel proper only
 * moves as a whole from one to the next; modules and BPF programs may be anywhere.
 */
struct span kallsyms_name(struct kallsyms *kernel, const char *cache, uint64_t address)
{
	bool proper = address >= kernel->start && address < kernel->end;
	struct kallsyms_table *table = &kernel->cached;

	if (!table->loaded)
		load(table, kernel, buildid_cache_open_member(cache, &kernel->id, "kallsyms"));
	if (!proper || !table->symbols.count) {
		if (!kernel->running.loaded)
			load(&kernel->running, kernel,
			     kernel->anchor[0] && is_running(&kernel->id)
				     ? open("/proc/kallsyms", O_RDONLY | O_CLOEXEC)
				     : -1);
		if (kernel->running.symbols.count)
			table = &kernel->running;
	}
	return proper || !table->shift ? find(table, address - table->shift) : span_of("");
}
