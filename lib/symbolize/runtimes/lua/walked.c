#include "lib/symbolize/runtimes/lua/walked.h"

#include "lib/luastack/names.h"

void lua_walked_open(struct lua_walked *walked, struct survey *survey, const char *walker)
{
	AUTO_CLOSE int fd = -1;
	struct error err;

	if (!survey->was_resolved)
		fd = bundle_read(&survey->bundle, bundle_stacks(walker), &err);
	if (fd < 0)
		return;
	walked->has_stacks = luastack_reader_open(&walked->stacks, fd, &err);
	if (walked->has_stacks && !walked->stacks.file.damage.text[0])
		return;
	if (walked->has_stacks)
		err = walked->stacks.file.damage;
	error_prefix(&err, "%s/%s", survey->bundle.path, bundle_stacks(walker).path);
	survey_warn(survey, &err);
	survey->partial = true;
}

void lua_walked_deinit(struct lua_walked *walked)
{
	luastack_reader_deinit(&walked->stacks);
	u64map_deinit(&walked->functions);
}

static const struct function *add_function(const struct walk *walk,
					   const struct luastack_function *stored, uint32_t trace)
{
	CLEANUP(text_deinit) struct text name = { 0 };
	CLEANUP(text_deinit) struct text file = { 0 };
	const struct code code =
		lua_code(&(struct lua_function){ stored->name, stored->chunk, stored->first_line },
			 trace, &name, &file);
	const struct name_parts parts = walk_parts_of(&code);

	if (name.failed || file.failed)
		survey_fail(walk->survey, NULL);
	return walk_function(walk, code.name, &parts);
}

const struct frame *lua_walked_frame(struct lua_walked *walked, const struct walk *walk,
				     struct luastack_frame entry, uint32_t trace)
{
	const uint64_t key = (uint64_t)trace << 32 | entry.function;
	const uint64_t *known = u64map_find(&walked->functions, key);
	const struct function *function =
		known ? walk->table->functions.items[*known]
		      : add_function(walk, &walked->stacks.functions.items[entry.function - 1],
				     trace);

	if (!known && !u64map_set(&walked->functions, key, function->id))
		survey_fail(walk->survey, NULL);
	return frame_table_at(walk->table, function, NULL, entry.place);
}
