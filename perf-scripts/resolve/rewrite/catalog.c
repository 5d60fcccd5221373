#include "perf-scripts/resolve/rewrite/catalog.h"

#define OTHER_SYMBOL_FILE "other.so"

void catalog_init(struct catalog *catalog, const struct survey *survey)
{
	*catalog = (struct catalog){ .base = SYMBOL_FILES_START };
	vec_for_each(mapping, &survey->processes.mappings) {
		const uint64_t start = (*mapping)->start;

		if (start >= catalog->base && start < SYMBOL_FILES_END)
			catalog->base = (start / SYMFILE_SPAN + 1) * SYMFILE_SPAN;
	}
}

void catalog_deinit(struct catalog *catalog)
{
	for (size_t i = 0; i < catalog->count; i++)
		symfile_free(catalog->files[i].symbols);
	vec_deinit(&catalog->addresses);
}

static struct catalog_file *file_for(struct catalog *catalog, const struct language *language)
{
	const char *name = language ? language->symbol_file : OTHER_SYMBOL_FILE;
	struct catalog_file *file = catalog->files;

	for (; file < catalog->files + catalog->count; file++)
		if (strcmp(file->name, name) == 0)
			return file;
	*file = (struct catalog_file){ name, symfile_new() };
	if (!file->symbols)
		return NULL;
	catalog->count++;
	return file;
}

static bool place(struct catalog *catalog, const struct frame *frame, int root, struct error *err)
{
	const struct function *function = frame->function;
	const struct catalog_file *file = file_for(catalog, function->language);
	CLEANUP(text_deinit) struct text name = { 0 };
	uint32_t number;
	size_t known;

	/* perf prints a symbol's bytes as they are, so control bytes must not get that far. */
	text_add_escaped(&name, function->name, "");
	if (!file || name.failed || !vec_reserve(&catalog->addresses, frame->id + 1ULL))
		return error_nomem(err);
	known = symfile_count(file->symbols);
	if (!symfile_add(file->symbols, text_string(&name), function->file.data, function->line,
			 &number, err))
		return false;
	if (number == known)
		symfile_outline(file->symbols, number, root);
	while (catalog->addresses.count <= frame->id)
		catalog->addresses.items[catalog->addresses.count++] = 0;
	catalog->addresses.items[frame->id] =
		catalog->base + (uint64_t)(file - catalog->files) * SYMFILE_SPAN +
		symfile_offset(file->symbols, number, frame->file.data, frame->line);
	return true;
}

uint64_t catalog_add(struct catalog *catalog, const struct frame *frame, int root)
{
	catalog->failed = catalog->failed || !place(catalog, frame, root, &catalog->failure);
	return catalog->failed ? 0 : catalog->addresses.items[frame->id];
}
