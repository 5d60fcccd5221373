#include "perf-scripts/resolve/catalog.h"

#include "lib/proc/process.h"
#include "lib/sourcemap/sourcemap.h"

#include <fcntl.h>

bool catalog_init(struct catalog *catalog, bool keep_tiers, bool use_sourcemaps, struct error *err)
{
	*catalog = (struct catalog){ .base = CATALOG_START, .keep_tiers = keep_tiers };
	for (size_t i = 0; i < LANGUAGE_COUNT; i++) {
		catalog->files[i] = symfile_new();
		if (!catalog->files[i])
			return error_nomem(err);
	}
	if (use_sourcemaps && !keep_tiers && !(catalog->sourcemaps = sourcemaps_new()))
		return error_nomem(err);
	return true;
}

void catalog_deinit(struct catalog *catalog)
{
	for (size_t i = 0; i < LANGUAGE_COUNT; i++)
		symfile_free(catalog->files[i]);
	sourcemaps_free(catalog->sourcemaps);
	text_deinit(&catalog->name);
	text_deinit(&catalog->path);
}

const char *catalog_file_name(enum language language)
{
	return language == LANGUAGE_JS ? "js.so" : language == LANGUAGE_LUA ? "lua.so" : "other.so";
}

static void set_file(struct name_parts *parts, struct span file)
{
	parts->file = file;
	parts->is_url = span_skip(&parts->file, "file://");
}

/* A name can be ambiguous where the fields that a journal gives beside it are not. */
static struct name_parts parts_of(const struct code *code)
{
	struct name_parts parts = name_parse(code->name);

	if (code->file.data && parts.language != LANGUAGE_OTHER) {
		parts.function = code->function;
		parts.line = code->line;
		parts.column = code->column;
		set_file(&parts, code->file);
	}
	return parts;
}

/* Lua's chunk names are usually relative, and perf may be run from anywhere. */
static bool try_working_folder(struct text *path, const struct name_parts *parts,
			       struct source_home home)
{
	AUTO_CLOSE int found = -1;

	if (!home.cwd || parts->language != LANGUAGE_LUA || span_starts(parts->file, "/"))
		return false;
	text_printf(path, "%s/%.*s", home.cwd, SPAN_ARGS(parts->file));
	found = open_in_root(home.root, text_string(path), O_PATH);
	return found >= 0;
}

static struct span source_path(struct catalog *catalog, const struct name_parts *parts,
			       struct source_home home)
{
	text_truncate(&catalog->path, 0);
	if (!try_working_folder(&catalog->path, parts, home)) {
		text_truncate(&catalog->path, 0);
		name_source_path(&catalog->path, parts);
	}
	return text_span(&catalog->path);
}

static struct script_home script_home_of(struct source_home home)
{
	return (struct script_home){ home.root, home.process, home.started, home.compiled };
}

static bool map_to_original(struct catalog *catalog, struct name_parts *parts,
			    struct source_home home)
{
	struct source_place generated = { parts->function, { 0 }, parts->line, parts->column };
	struct source_place original;

	if (!catalog->sourcemaps || parts->language != LANGUAGE_JS || !parts->file.data)
		return false;
	generated.file = source_path(catalog, parts, home);
	if (!sourcemaps_function(catalog->sourcemaps, script_home_of(home), &generated, &original))
		return false;
	*parts = (struct name_parts){ LANGUAGE_JS,   original.name,   original.file,
				      original.line, original.column, false };
	return true;
}

/* perf prints a symbol's bytes as they are, so control bytes must not get that far. */
static void spell(struct catalog *catalog, const struct code *code, const struct name_parts *parts)
{
	struct text *plain = &catalog->path;

	text_truncate(plain, 0);
	if (catalog->keep_tiers)
		name_fold(plain, code->name, true);
	else
		name_format(plain, parts);
	text_truncate(&catalog->name, 0);
	text_add_escaped(&catalog->name, text_span(plain), "");
}

bool catalog_add(struct catalog *catalog, const struct code *code, struct source_home home,
		 struct function *out, struct error *err)
{
	struct name_parts parts = parts_of(code);
	const char *path = NULL;

	out->language = parts.language;
	out->source_mapped = map_to_original(catalog, &parts, home);
	spell(catalog, code, &parts);
	if (parts.file.size)
		path = source_path(catalog, &parts, home).data;
	if (catalog->name.failed || catalog->path.failed)
		return error_nomem(err);
	if (!symfile_add(catalog->files[parts.language], text_string(&catalog->name), path,
			 parts.line, &out->number, err))
		return false;
	symfile_outline(catalog->files[parts.language], out->number, home.root);
	return true;
}

uint64_t catalog_address(struct catalog *catalog, struct function function, const char *file,
			 uint32_t line)
{
	return catalog_file_start(catalog, function.language) +
	       symfile_offset(catalog->files[function.language], function.number, file, line);
}

uint64_t catalog_script_address(struct catalog *catalog, struct function function,
				const struct code *code, struct source_home home, const char *file,
				uint32_t line, uint32_t column)
{
	struct source_place generated = { .line = line, .column = column }, original;
	struct name_parts parts = parts_of(code);

	if (file)
		set_file(&parts, span_of(file));
	if (!parts.file.data || (!file && !function.source_mapped))
		return catalog_address(catalog, function, NULL, line);
	generated.file = source_path(catalog, &parts, home);
	if (catalog->sourcemaps && function.language == LANGUAGE_JS &&
	    sourcemaps_line(catalog->sourcemaps, script_home_of(home), &generated, &original))
		return catalog_address(catalog, function, original.file.data, original.line);
	if (!file)
		return catalog_address(catalog, function, NULL, 0);
	return catalog_address(catalog, function, generated.file.data, line);
}
