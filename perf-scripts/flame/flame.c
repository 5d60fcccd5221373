#include "perf-scripts/flame/flame.h"

void flame_deinit(struct flame *flame)
{
	strset_deinit(&flame->names);
	vec_deinit(&flame->is_dependency);
	strset_deinit(&flame->sites);
	strset_deinit(&flame->paths);
	strset_deinit(&flame->stacks);
	vec_deinit(&flame->counts);
	for (size_t side = 0; side < SIDE_COUNT; side++) {
		text_deinit(&flame->sources[side].unit);
		text_deinit(&flame->sources[side].weight);
	}
}

bool flame_intern_name(struct flame *flame, const struct function *function, uint32_t *name)
{
	flame->has_script |= function->kind == FUNCTION_SCRIPT;
	return strset_intern(&flame->names, function->name, name) &&
	       (*name < flame->is_dependency.count ||
		vec_push(&flame->is_dependency, function->is_dependency));
}

bool flame_intern_path(struct flame *flame, const uint32_t *frames, size_t depth, uint32_t *path,
		       struct error *err)
{
	struct span bytes = { depth ? (const char *)frames : "", depth * sizeof(*frames) };

	return strset_intern(&flame->paths, bytes, path) || error_nomem(err);
}

bool flame_intern_stack(struct flame *flame, const struct flame_stack *paths, uint32_t *stack,
			struct error *err)
{
	size_t depth;

	if (!strset_intern(&flame->stacks, (struct span){ (const char *)paths, sizeof(*paths) },
			   stack))
		return error_nomem(err);
	if (*stack < flame->counts.count)
		return true;
	flame_frames(flame, *stack, VIEW_ALL, &depth);
	flame->frame_count += depth;
	if (flame->frame_count > FLAME_FRAME_LIMIT) {
		error_set(err, "over %d frames in distinct stacks", FLAME_FRAME_LIMIT);
		return error_hint(err,
				  "draw a part: a recording's by --time, folded stacks' by grep");
	}
	return vec_push(&flame->counts, (struct counts){ 0 }) || error_nomem(err);
}

void flame_count(struct flame *flame, uint32_t stack, struct counts counts)
{
	for (size_t side = 0; side < SIDE_COUNT; side++) {
		flame->counts.items[stack].of[side] += counts.of[side];
		flame->sources[side].total += counts.of[side];
	}
}
