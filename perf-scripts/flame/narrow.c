#include "perf-scripts/flame/narrow.h"

/* The table takes 400 bytes a name, and is needed only to classify each once. */
#define MOST_IN_TABLE 4096

bool narrower_init(struct narrower *narrower, struct flame *flame, struct error *err)
{
	*narrower = (struct narrower){ .flame = flame };
	return frame_table_init(&narrower->table, err);
}

void narrower_deinit(struct narrower *narrower)
{
	frame_table_deinit(&narrower->table);
	strset_deinit(&narrower->traits);
	vec_deinit(&narrower->frames);
	vec_deinit(&narrower->path);
	vec_deinit(&narrower->entries);
}

/* Other profilers have spellings of their own, such as "render (views/page.ts:3)". */
static bool names_script_file(struct span name)
{
	static const char *const endings[] = { ".js:", ".mjs:", ".cjs:", ".jsx:",
					       ".ts:", ".tsx:", ".lua:" };

	for (size_t i = 0; i < ARRAY_SIZE(endings); i++)
		if (memmem(name.data, name.size, endings[i], strlen(endings[i])))
			return true;
	return false;
}

static const struct function *classify(struct frame_table *table, struct span name)
{
	const struct function *function = frame_table_parse(table, name)->function;

	if (function->kind != FUNCTION_NATIVE || !names_script_file(name))
		return function;
	return frame_table_function(table,
				    &(struct function){ .kind = FUNCTION_SCRIPT, .name = name });
}

static const void *keep_bytes(struct strset *set, const void *bytes, size_t size)
{
	uint32_t id;

	return strset_intern(set, (struct span){ bytes, size }, &id) ? strset_get(set, id).data
								     : NULL;
}

/* A frame of a function that has all its traits but not its identity. NULL when memory runs out. */
static const struct frame *frame_like(struct narrower *narrower, const struct function *function)
{
	struct function traits;
	struct frame frame;

	memcpy(&traits, function, sizeof(traits));
	traits.id = traits.line = traits.column = 0;
	traits.frame = NULL;
	traits.name = traits.bare = span_of("");
	traits.script = traits.file = span_of(function->script.size ? "some" : "");
	memset(&frame, 0, sizeof(frame));
	frame.function = keep_bytes(&narrower->traits, &traits, sizeof(traits));
	return frame.function ? keep_bytes(&narrower->traits, &frame, sizeof(frame)) : NULL;
}

static bool intern_name(struct narrower *narrower, struct span name, uint32_t *id)
{
	const struct function *function;
	const struct frame *frame;

	if (strset_find(&narrower->flame->names, name, id))
		return true;
	function = classify(&narrower->table, name);
	frame = frame_like(narrower, function);
	return frame && !narrower->table.failed &&
	       flame_intern_name(narrower->flame, function, id) &&
	       vec_push(&narrower->frames, frame);
}

static bool push_frame(struct narrower *narrower, struct span name, struct error *err)
{
	uint32_t id;

	if (narrower->path.count == FLAME_DEPTH_LIMIT)
		return error_set(err, "a stack of over %d frames", FLAME_DEPTH_LIMIT);
	return (intern_name(narrower, name, &id) && vec_push(&narrower->path, id)) ||
	       error_nomem(err);
}

/* Some collapsers end each frame with ";", and print a sample that has no frame as a bare count. */
static bool split_frames(struct narrower *narrower, struct span stack, struct error *err)
{
	narrower->path.count = 0;
	while (stack.size) {
		struct span name = span_trim(span_cut(&stack, ';'));

		if (name.size && !push_frame(narrower, name, err))
			return false;
	}
	return narrower->path.count || push_frame(narrower, span_of("[no stack]"), err);
}

/* Interns what the view keeps of the path of all frames. */
static bool narrow(struct narrower *narrower, enum view view, struct flame_stack *stack,
		   struct error *err)
{
	struct span bytes = strset_get(&narrower->flame->paths, stack->paths[VIEW_ALL]);
	const uint32_t *names = (const void *)bytes.data;
	struct stack_entry *entries = narrower->entries.items;
	size_t depth = bytes.size / sizeof(*names);

	for (size_t at = 0; at < depth; at++)
		entries[depth - 1 - at] =
			(struct stack_entry){ narrower->frames.items[names[at]], names[at] };
	depth = stack_narrow(entries, depth, view, narrower->table.marks);
	for (size_t at = 0; at < depth; at++) {
		const struct function *function = entries[at].frame->function;
		uint32_t *name = &narrower->path.items[depth - 1 - at];

		*name = (uint32_t)entries[at].address;
		if (function->kind == FUNCTION_MARK &&
		    !intern_name(narrower, narrower->table.marks[function->mark]->function->name,
				 name))
			return error_nomem(err);
	}
	return flame_intern_path(narrower->flame, narrower->path.items, depth, &stack->paths[view],
				 err);
}

bool narrower_add(struct narrower *narrower, struct span text, struct counts counts,
		  struct error *err)
{
	struct flame *flame = narrower->flame;
	struct flame_stack stack;
	uint32_t id;

	if (counts.of[SIDE_AFTER] == 0 && counts.of[SIDE_BEFORE] == 0)
		return true;
	if (narrower->table.functions.count > MOST_IN_TABLE) {
		frame_table_deinit(&narrower->table);
		if (!frame_table_init(&narrower->table, err))
			return false;
	}
	if (!split_frames(narrower, text, err))
		return false;
	if (!vec_reserve(&narrower->entries, narrower->path.count))
		return error_nomem(err);
	if (!flame_intern_path(flame, narrower->path.items, narrower->path.count,
			       &stack.paths[VIEW_ALL], err) ||
	    !narrow(narrower, VIEW_SCRIPT, &stack, err) ||
	    !narrow(narrower, VIEW_APP, &stack, err) ||
	    !flame_intern_path(flame, NULL, 0, &stack.paths[TREE_LINES], err) ||
	    !flame_intern_stack(flame, &stack, &id, err))
		return false;
	flame_count(flame, id, counts);
	return true;
}
