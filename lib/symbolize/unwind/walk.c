#include "lib/symbolize/unwind/walk.h"

#include <fcntl.h>

/* A name can be ambiguous where the fields that a journal gives beside it are not. */
struct name_parts walk_parts_of(const struct code *code)
{
	struct name_parts parts = name_parse(code->name);

	if (code->file.data && parts.language) {
		parts.function = code->function;
		parts.line = code->line;
		parts.column = code->column;
		name_set_file(&parts, code->file);
	}
	return parts;
}

/* perf may be run from anywhere, so a relative path is of no use to it. */
static bool try_working_folder(const struct walk *walk, const struct name_parts *parts,
			       struct text *path)
{
	const struct target *target = walk->target;
	AUTO_CLOSE int found = -1;
	size_t start = path->size;

	if (!target->cwd || !parts->language || !parts->language->relative_paths ||
	    span_starts(parts->file, "/"))
		return false;
	text_printf(path, "%s/%.*s", target->cwd, SPAN_ARGS(parts->file));
	found = open_in_root(target_root(walk->survey, target), text_string(path) + start, O_PATH);
	if (found < 0)
		text_truncate(path, start);
	return found >= 0;
}

void walk_source_path(const struct walk *walk, const struct name_parts *parts, struct text *out)
{
	if (parts->file.size && !try_working_folder(walk, parts, out))
		name_source_path(out, parts);
}

const struct function *walk_function(const struct walk *walk, struct span spelt,
				     const struct name_parts *parts)
{
	CLEANUP(text_deinit) struct text name = { 0 }, path = { 0 };

	if (!walk->survey->options->resolving)
		name_of_symbol(&name, spelt, NULL, walk->survey->options->keep_tiers);
	else if (walk->survey->options->keep_tiers && spelt.size)
		name_fold(&name, spelt, true);
	else
		name_format(&name, parts);
	walk_source_path(walk, parts, &path);
	walk->table->failed |= name.failed || path.failed;
	return frame_table_named(walk->table, text_span(&name), parts, text_span(&path), NULL);
}
