#include "lib/profile/profile.h"

void profile_deinit(struct profile *profile)
{
	vec_for_each(function, &profile->functions)
		free(*function);
	vec_for_each(frame, &profile->frames)
		free(*frame);
	vec_for_each(mapping, &profile->mappings)
		free(*mapping);
	vec_deinit(&profile->functions);
	vec_deinit(&profile->frames);
	vec_deinit(&profile->mappings);
	stacks_deinit(&profile->stacks);
	vec_deinit(&profile->threads);
	vec_deinit(&profile->samples);
	vec_deinit(&profile->notes);
	strset_deinit(&profile->strings);
	strset_deinit(&profile->function_names);
	strset_deinit(&profile->frame_keys);
	strset_deinit(&profile->mapping_keys);
	vec_deinit(&profile->entries);
	vec_deinit(&profile->draft);
}

const char *profile_keep_text(struct profile *profile, struct span text)
{
	uint32_t id;

	return strset_intern(&profile->strings, text, &id) ? strset_get(&profile->strings, id).data
							   : NULL;
}

static bool keep_span(struct profile *profile, struct span *span)
{
	span->data = profile_keep_text(profile, *span);
	return span->data;
}

static void *copy_of(const void *original, size_t size)
{
	void *copy = malloc(size);

	return copy ? memcpy(copy, original, size) : NULL;
}

/* Adds a copy of `*original` to an array of pointers. */
#define push_copy(vec, original)               \
	(vec_reserve(vec, (vec)->count + 1) && \
	 ((vec)->items[(vec)->count] = copy_of(original, sizeof(*(original)))) && ++(vec)->count)

static const struct perf_mapping *keep_mapping(struct profile *profile, struct perf_mapping copy)
{
	uint32_t id;

	if (!strset_intern(&profile->mapping_keys, span_of(copy.path), &id))
		return NULL;
	copy.path = strset_get(&profile->mapping_keys, id).data;
	return id < profile->mappings.count || push_copy(&profile->mappings, &copy)
		       ? profile->mappings.items[id]
		       : NULL;
}

static const struct function *keep_function(struct profile *profile, struct function copy)
{
	if (!strset_intern(&profile->function_names, copy.name, &copy.id))
		return NULL;
	copy.name = strset_get(&profile->function_names, copy.id);
	if (copy.id == profile->functions.count &&
	    (!keep_span(profile, &copy.bare) || !keep_span(profile, &copy.script) ||
	     !keep_span(profile, &copy.file) ||
	     (copy.mapping && !(copy.mapping = keep_mapping(profile, *copy.mapping))) ||
	     !push_copy(&profile->functions, &copy)))
		return NULL;
	return profile->functions.items[copy.id];
}

const struct frame *profile_keep_frame(struct profile *profile, const struct frame *frame)
{
	struct frame copy = *frame;
	uintptr_t key[3];

	copy.function = keep_function(profile, *frame->function);
	if (!copy.function || !keep_span(profile, &copy.file))
		return NULL;
	key[0] = (uintptr_t)copy.function;
	key[1] = (uintptr_t)copy.file.data;
	key[2] = copy.line;
	if (!strset_intern(&profile->frame_keys, (struct span){ (char *)key, sizeof(key) },
			   &copy.id))
		return NULL;
	return copy.id < profile->frames.count || push_copy(&profile->frames, &copy)
		       ? profile->frames.items[copy.id]
		       : NULL;
}

/* Puts a stack into `entries`, in the form that the symbolizer's views take. */
static bool unpack(struct profile *profile, uint32_t id)
{
	struct profile_stack stack = profile_stack(profile, id);

	if (!vec_reserve(&profile->entries, stack.depth))
		return false;
	profile->entries.count = stack.depth;
	for (size_t i = 0; i < stack.depth; i++)
		profile->entries.items[stack.depth - 1 - i] =
			(struct stack_entry){ .frame = profile->frames.items[stack.frames[i]] };
	return true;
}

bool profile_view(struct profile *profile, uint32_t stack, enum view view, uint32_t *shown)
{
	size_t depth;

	*shown = stack;
	if (view == VIEW_ALL)
		return true;
	if (!unpack(profile, stack) || !vec_reserve(&profile->draft, profile->entries.count))
		return false;
	depth = stack_narrow(profile->entries.items, profile->entries.count, view, profile->marks);
	for (size_t i = 0; i < depth; i++)
		profile->draft.items[depth - 1 - i] = profile->entries.items[i].frame->id;
	return stacks_intern(&profile->stacks, profile->draft.items, depth, shown);
}

uint32_t *profile_view_all(struct profile *profile, enum view view)
{
	uint32_t count = profile_stack_count(profile);
	uint32_t *shown = calloc((size_t)count + 1, sizeof(*shown));

	for (uint32_t stack = 0; shown && stack < count; stack++) {
		if (!profile_view(profile, stack, view, &shown[stack])) {
			free(shown);
			return NULL;
		}
	}
	return shown;
}

bool profile_state(struct profile *profile, uint32_t stack, const char **state)
{
	static const char *const names[] = {
		[ACTIVITY_CALLED] = "native", [ACTIVITY_NATIVE] = "other native",
		[ACTIVITY_GC] = "GC",	      [ACTIVITY_COMPILER] = "JIT compiler",
		[ACTIVITY_KERNEL] = "kernel",
	};

	if (!unpack(profile, stack))
		return false;
	*state = names[stack_activity(profile->entries.items, profile->entries.count)];
	vec_for_each(entry, &profile->entries)
		if (!*state && entry->frame->function->language)
			*state = entry->frame->function->language->name;
	if (!*state)
		*state = names[ACTIVITY_NATIVE];
	return true;
}
