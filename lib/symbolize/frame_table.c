#include "lib/symbolize/frame_table.h"

#include "lib/symbolize/runtime.h"

static const char *const mark_names[MARK_COUNT] = {
	[MARK_NONE] = "[unknown]",	    [MARK_GC] = "[GC]",
	[MARK_COMPILER] = "[JIT compiler]", [MARK_AWAIT] = "[await]",
	[MARK_CUT] = "[outer frames cut]",
};

bool frame_table_init(struct frame_table *table, struct error *err)
{
	*table = (struct frame_table){ 0 };
	for (enum mark mark = MARK_NONE; mark < MARK_COUNT; mark++) {
		const struct function model = {
			.kind = mark ? FUNCTION_MARK : FUNCTION_NATIVE,
			.name = span_of(mark_names[mark]),
			.bare = span_of(mark_names[mark]),
			.mark = mark,
			.is_unnamed = !mark,
			.is_generated = mark,
		};
		const struct function *function = frame_table_function(table, &model);

		if (table->failed)
			return error_nomem(err);
		table->marks[mark] = function->frame;
	}
	return true;
}

void frame_table_deinit(struct frame_table *table)
{
	vec_for_each(function, &table->functions)
		free(*function);
	vec_for_each(frame, &table->frames)
		free(*frame);
	vec_deinit(&table->functions);
	vec_deinit(&table->frames);
	strset_deinit(&table->function_keys);
	strset_deinit(&table->strings);
	u64map_deinit(&table->own_lines);
	u64map_deinit(&table->other_lines);
	text_deinit(&table->key);
}

static struct span keep(struct frame_table *table, struct span string)
{
	uint32_t id;

	if (!string.size)
		return span_of("");
	if (strset_intern(&table->strings, string, &id))
		return strset_get(&table->strings, id);
	table->failed = true;
	return span_of("");
}

static const struct frame *add_frame(struct frame_table *table, const struct function *function,
				     struct span file, uint32_t line)
{
	struct frame *frame = malloc(sizeof(*frame));

	if (!frame || !vec_push(&table->frames, frame)) {
		free(frame);
		table->failed = true;
		return table->marks[MARK_NONE];
	}
	*frame = (struct frame){ (uint32_t)table->frames.count - 1, line, file, function };
	return frame;
}

static struct function *add_function(struct frame_table *table, const struct function *model,
				     struct span name)
{
	struct function *function = malloc(sizeof(*function));

	if (!function || !vec_push(&table->functions, function)) {
		free(function);
		return NULL;
	}
	*function = *model;
	function->id = (uint32_t)table->functions.count - 1;
	function->name = name;
	function->bare = span_equal(model->bare, name) ? name : keep(table, model->bare);
	function->script = keep(table, model->script);
	function->file = keep(table, model->file);
	function->frame = add_frame(table, function, function->file, function->line);
	for (const struct runtime *const *each = runtimes; *each; each++)
		if ((*each)->classify)
			(*each)->classify(function);
	return function;
}

const struct function *frame_table_function(struct frame_table *table, const struct function *model)
{
	const uint64_t traits[] = { (uintptr_t)model->mapping,
				    model->kind << 1 | model->is_generated };
	const struct function *function = NULL;
	struct span name;
	uint32_t id;

	text_truncate(&table->key, 0);
	text_add(&table->key, (struct span){ (const char *)traits, sizeof(traits) });
	text_add(&table->key, model->name);
	if (!table->failed && !table->key.failed &&
	    strset_intern(&table->function_keys, text_span(&table->key), &id)) {
		name = strset_get(&table->function_keys, id);
		span_advance(&name, sizeof(traits));
		function = id < table->functions.count ? table->functions.items[id]
						       : add_function(table, model, name);
	}
	table->failed |= !function;
	return function || !table->marks[MARK_NONE] ? function : table->marks[MARK_NONE]->function;
}

static const struct function *find_mark(const struct frame_table *table, struct span name)
{
	for (enum mark mark = MARK_NONE + 1; mark < MARK_COUNT; mark++)
		if (span_is(name, mark_names[mark]))
			return table->marks[mark]->function;
	return NULL;
}

const struct function *frame_table_named(struct frame_table *table, struct span name,
					 const struct name_parts *parts, struct span path,
					 const struct perf_mapping *mapping)
{
	CLEANUP(text_deinit) struct text script = { 0 };
	const struct function *mark = mapping ? NULL : find_mark(table, name);

	if (mark)
		return mark;
	name_add_script(&script, parts);
	table->failed |= script.failed;
	return frame_table_function(
		table, &(struct function){
			       .kind = parts->language ? FUNCTION_SCRIPT : FUNCTION_NATIVE,
			       .language = parts->language,
			       .name = name,
			       .bare = parts->language ? parts->function : name,
			       .script = text_span(&script),
			       .file = path,
			       .line = parts->line,
			       .column = parts->column,
			       .mapping = mapping,
			       .is_generated = !mapping,
		       });
}

const struct frame *frame_table_parse(struct frame_table *table, struct span name)
{
	const struct name_parts parts = name_parse(name);
	struct function model = { .name = name, .bare = name };

	if (name_drop_suffix(&model.bare, KERNEL_SUFFIX))
		model.kind = FUNCTION_KERNEL;
	else if (parts.language || !span_starts(name, "[") || !span_ends(name, "]") ||
		 find_mark(table, name))
		return frame_table_named(table, name, &parts, parts.file, NULL)->frame;
	model.is_unnamed = span_starts(name, "[");
	return frame_table_function(table, &model)->frame;
}

const struct frame *frame_table_at(struct frame_table *table, const struct function *function,
				   const char *file, uint32_t line)
{
	const bool is_own = !file || !*file || span_is(function->file, file);
	const struct span path = is_own ? function->file : keep(table, span_of(file));
	const uint64_t key[] = { (uint64_t)function->id << 32 | line, (uintptr_t)path.data };
	uint64_t *known;

	if (!line || !function->file.size || (is_own && line == function->line))
		return function->frame;
	if (is_own)
		known = u64map_entry(&table->own_lines, key[0]);
	else
		known = u64map_entry(
			&table->other_lines,
			(uintptr_t)keep(table, (struct span){ (const char *)key, sizeof(key) })
				.data);
	if (!known) {
		table->failed = true;
		return function->frame;
	}
	if (!*known)
		*known = add_frame(table, function, path, line)->id;
	return table->frames.items[*known];
}

const struct frame *const *frame_table_list(struct frame_table *table,
					    const struct frame *const *frames)
{
	size_t count = 0;
	struct span copy;

	while (frames[count])
		count++;
	if (!count)
		return NULL;
	copy = keep(table, span_between((const char *)frames, (const char *)(frames + count + 1)));
	return copy.size ? (const void *)copy.data : NULL;
}
