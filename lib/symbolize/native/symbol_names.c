#include "lib/symbolize/native/symbol_names.h"

#include "lib/elf/demangle.h"
#include "lib/symbolize/native/plt.h"

/* A symbol file has one unit, and a row for each line. A main chunk is defined at line 0. */
static const char *source_at(const struct binary *binary, uint64_t address, uint32_t *line)
{
	Dwarf_Line *row = NULL;
	Dwarf_Die unit;
	int number = 0;

	if (binary->lines && dwarf_addrdie(binary->lines, address, &unit))
		row = dwarf_getsrc_die(&unit, address);
	if (!row || dwarf_lineno(row, &number) != 0 || number < 0)
		return NULL;
	*line = (uint32_t)number;
	return dwarf_linesrc(row, NULL, NULL);
}

static void add_shown_name(struct text *out, const struct symbolizer_options *options,
			   const struct binary *binary, struct span symbol)
{
	CLEANUP(text_deinit) struct text brief = { 0 };

	/* These go into a new symbol file, where they must read as they did. */
	if (options->resolving && binary->is_symbol_file) {
		text_add(out, symbol);
	} else if (binary->hidden_from_perf) {
		name_fold(out, symbol, options->keep_tiers);
	} else {
		demangle(&brief, symbol, DEMANGLE_BRIEF);
		name_of_symbol(out, text_span(&brief), binary->recorded->path, options->keep_tiers);
		out->failed |= brief.failed;
	}
}

static const struct function *add_function(struct frame_table *table,
					   const struct symbolizer_options *options,
					   const struct binary *binary,
					   const struct elf_symbol *symbol)
{
	CLEANUP(text_deinit) struct text name = { 0 };
	const bool is_ours = binary->is_symbol_file || binary->hidden_from_perf;
	struct name_parts parts;
	const char *path;
	uint32_t line;

	add_shown_name(&name, options, binary, span_of(symbol->name));
	table->failed |= name.failed;
	parts = name_parse(text_span(&name));
	/* The line table has a script's whole path, but spells a name such as node:fs otherwise. */
	path = source_at(binary, symbol->address, &line);
	return frame_table_named(table, text_span(&name), &parts,
				 path && *path == '/' ? span_of(path) : parts.file,
				 is_ours ? NULL : binary->recorded);
}

const struct frame *frame_of_symbol(struct frame_table *table,
				    const struct symbolizer_options *options, struct binary *binary,
				    const struct elf_symbol *symbol, uint64_t address)
{
	uint64_t *known = u64map_entry(&binary->functions, symbol->address);
	const struct function *function;
	const char *file, *own_file;
	uint32_t line = 0, own_line;

	if (!known) {
		table->failed = true;
		return table->marks[MARK_NONE];
	}
	if (!*known)
		*known = add_function(table, options, binary, symbol)->id;
	function = table->functions.items[*known];
	file = source_at(binary, address, &line);
	if (!file)
		return function->frame;
	own_file = source_at(binary, symbol->address, &own_line);
	return frame_table_at(table, function, file == own_file ? NULL : file, line);
}

static const struct frame *add_native(struct frame_table *table, const struct text *name,
				      struct function model)
{
	table->failed |= name->failed;
	model.name = text_span(name);
	if (!model.bare.size)
		model.bare = model.name;
	return frame_table_function(table, &model)->frame;
}

const struct frame *frame_of_stub(struct frame_table *table, const struct binary *binary,
				  uint64_t address)
{
	CLEANUP(text_deinit) struct text name = { 0 };
	const char *function = plt_function(&binary->symbols.file, address);

	if (!function)
		return NULL;
	demangle(&name, span_of(function), DEMANGLE_BRIEF);
	text_add(&name, span_of("@plt"));
	return add_native(table, &name, (struct function){ .mapping = binary->recorded });
}

const struct frame *frame_of_mapping(struct frame_table *table, const struct perf_mapping *mapping)
{
	CLEANUP(text_deinit) struct text name = { 0 };
	const struct binary *binary = mapping ? mapping->user : NULL;

	if (!mapping || mapping->anonymous)
		return table->marks[MARK_NONE];
	text_printf(&name, *mapping->path == '[' ? "%s" : "[%s]", basename(mapping->path));
	return add_native(table, &name,
			  (struct function){ .mapping = binary ? binary->recorded : NULL,
					     .is_unnamed = true });
}

const struct frame *frame_of_kernel(struct frame_table *table, struct span name)
{
	CLEANUP(text_deinit) struct text marked = { 0 };
	const struct function model = {
		.kind = FUNCTION_KERNEL,
		.bare = name.size ? name : table->marks[MARK_NONE]->function->name,
		.is_unnamed = !name.size,
	};

	text_printf(&marked, "%.*s" KERNEL_SUFFIX, SPAN_ARGS(model.bare));
	return add_native(table, &marked, model);
}
