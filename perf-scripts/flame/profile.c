#include "perf-scripts/flame/profile.h"

void profile_deinit(struct profile *profile)
{
	strset_deinit(&profile->names);
	strset_deinit(&profile->stacks);
	vec_deinit(&profile->counts);
	vec_deinit(&profile->frames);
	for (size_t side = 0; side < SIDE_COUNT; side++) {
		text_deinit(&profile->sources[side].unit);
		text_deinit(&profile->sources[side].weight);
	}
}

static bool push_frame(struct profile *profile, struct span name, struct error *err)
{
	uint32_t frame;

	if (profile->frames.count == PROFILE_DEPTH_LIMIT)
		return error_set(err, "a stack of over %d frames", PROFILE_DEPTH_LIMIT);
	if (!strset_intern(&profile->names, name, &frame) || !vec_push(&profile->frames, frame))
		return error_nomem(err);
	return true;
}

/* Some collapsers end each frame with ";", and print a sample that has no frame as a bare count. */
static bool split_frames(struct profile *profile, struct span stack, struct error *err)
{
	profile->frames.count = 0;
	while (stack.size) {
		struct span name = span_trim(span_cut(&stack, ';'));

		if (name.size && !push_frame(profile, name, err))
			return false;
	}
	return profile->frames.count || push_frame(profile, span_of("[no stack]"), err);
}

static bool intern_stack(struct profile *profile, uint32_t *stack, struct error *err)
{
	struct span bytes = { (const char *)profile->frames.items,
			      profile->frames.count * sizeof(uint32_t) };

	if (!strset_intern(&profile->stacks, bytes, stack))
		return error_nomem(err);
	if (*stack < profile->counts.count)
		return true;
	profile->frame_count += profile->frames.count;
	if (profile->frame_count > PROFILE_FRAME_LIMIT) {
		error_set(err, "over %d frames in distinct stacks", PROFILE_FRAME_LIMIT);
		return error_hint(err, "draw a part of it: grep FUNCTION FILE | perfmap-flame");
	}
	return vec_push(&profile->counts, (struct counts){ 0 }) || error_nomem(err);
}

bool profile_add(struct profile *profile, struct span stack, struct counts counts,
		 struct error *err)
{
	uint32_t id;

	if (counts.of[SIDE_AFTER] == 0 && counts.of[SIDE_BEFORE] == 0)
		return true;
	if (!split_frames(profile, stack, err) || !intern_stack(profile, &id, err))
		return false;
	for (size_t side = 0; side < SIDE_COUNT; side++) {
		profile->counts.items[id].of[side] += counts.of[side];
		profile->sources[side].total += counts.of[side];
	}
	return true;
}
