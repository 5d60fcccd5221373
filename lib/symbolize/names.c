#include "lib/symbolize/names.h"

#include "lib/bundle/parts.h"
#include "lib/elf/demangle.h"
#include "lib/sourcemap/url.h"

#include <ctype.h>
#include <inttypes.h>

#define RUNTIME(runtime)
#define SPELLING(name) extern const struct spelling name;
#include "lib/symbolize/runtimes/table.def"
#undef SPELLING

#define SPELLING(name) &(name),
static const struct spelling *const spellings[] = {
#include "lib/symbolize/runtimes/table.def"
};

struct name_parts name_parse(struct span name)
{
	struct name_parts parts;

	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++)
		if (spellings[i]->parse(name, &parts))
			return parts;
	return (struct name_parts){ .function = name };
}

void name_set_file(struct name_parts *parts, struct span file)
{
	parts->file = file;
	parts->is_url = span_skip(&parts->file, "file://");
}

void name_add_script(struct text *out, const struct name_parts *parts)
{
	if (parts->is_url)
		url_add_decoded(out, parts->file);
	else
		text_add(out, parts->file);
}

void name_source_path(struct text *out, const struct name_parts *parts)
{
	struct name_parts path = *parts;

	if (path.is_url) {
		struct span without_fragment = span_cut(&path.file, '#');

		path.file = span_cut(&without_fragment, '?');
	}
	name_add_script(out, &path);
}

void name_format(struct text *out, const struct name_parts *parts)
{
	struct span function = parts->function;

	if (!parts->language) {
		demangle(out, function, DEMANGLE_FULL);
		return;
	}
	if (!function.size)
		function = span_of(parts->language->anonymous);
	text_add(out, span_of(parts->language->name));
	text_add(out, span_of(":"));
	text_add(out, function);
	if (!parts->file.data)
		return;
	if (function.size)
		text_add(out, span_of(" "));
	name_add_script(out, parts);
	if (parts->column)
		text_printf(out, ":%" PRIu32 ":%" PRIu32, parts->line, parts->column);
	else
		text_printf(out, ":%" PRIu32, parts->line);
}

void name_fold(struct text *out, struct span name, bool keep_tiers)
{
	struct name_parts parts = { .function = name };

	if (!keep_tiers)
		parts = name_parse(name);
	name_format(out, &parts);
}

/* Whether `write` is write@@GLIBC_2.2.5 depends only on which of a file's tables was read. */
static struct span without_version(struct span name)
{
	struct span version = name, bare = span_cut(&version, '@');

	span_skip(&version, "@");
	if (!bare.size || !version.size || !isupper((unsigned char)*version.data) ||
	    memchr(name.data, ' ', name.size) || memchr(name.data, '/', name.size))
		return name;
	return bare;
}

/* Folding again would undo --tiers, and take a method that is called "+" for a tier. */
static bool is_folded_for_good(const char *path)
{
	struct bundle_part unused;

	for (size_t i = 0; path && i < ARRAY_SIZE(spellings); i++)
		if (strcmp(basename(path), spellings[i]->language->symbol_file) == 0)
			return bundle_symbols_of_path(path, &unused);
	return false;
}

void name_of_symbol(struct text *out, struct span symbol, const char *path, bool keep_tiers)
{
	if (is_folded_for_good(path))
		text_add(out, symbol);
	else
		name_fold(out, without_version(symbol), keep_tiers);
}

bool name_drop_suffix(struct span *name, const char *suffix)
{
	if (!span_ends(*name, suffix))
		return false;
	name->size -= strlen(suffix);
	return true;
}

bool name_take_number(struct span *name, const char *before, uint32_t *number)
{
	struct span rest = *name;
	uint64_t value;

	while (rest.size && rest.data[rest.size - 1] >= '0' && rest.data[rest.size - 1] <= '9')
		rest.size--;
	if (!span_to_u64(span_between(rest.data + rest.size, name->data + name->size), &value) ||
	    value > UINT32_MAX || !name_drop_suffix(&rest, before))
		return false;
	*number = (uint32_t)value;
	*name = rest;
	return true;
}
