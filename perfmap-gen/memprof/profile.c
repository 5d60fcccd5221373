#include "perfmap-gen/memprof/profile.h"

#include "lib/cli/message.h"
#include "perfmap-gen/memprof/sysprof/merge_stacks.h"

#include <inttypes.h>

struct pass {
	struct stream stream;
	struct event_batch batch;
	struct sample sample;
};

struct profile *profile_new(enum profile_goal goal, bool lua_only)
{
	struct profile *profile = calloc(1, sizeof(*profile));

	if (!profile)
		return NULL;
	profile->goal = goal;
	profile->lua_only = lua_only;
	profile->extents.symtab = profile->sites.symtab = &profile->symtab;
	if (!heap_init(&profile->heap, &profile->sites))
		profile_free(&profile);
	return profile;
}

void profile_free(struct profile **pointer)
{
	struct profile *profile = *pointer;

	if (!profile)
		return;
	symtab_deinit(&profile->symtab);
	libraries_deinit(&profile->libraries);
	functions_deinit(&profile->functions);
	extents_deinit(&profile->extents);
	sites_deinit(&profile->sites);
	heap_deinit(&profile->heap);
	stacks_deinit(&profile->stacks);
	vec_deinit(&profile->draft);
	free(profile);
	*pointer = NULL;
}

static void pass_deinit(struct pass *pass)
{
	stream_deinit(&pass->stream);
	sample_deinit(&pass->sample);
}

static bool take_events(struct profile *profile, struct pass *pass, struct error *err)
{
	if (!events_read(&pass->stream, &pass->batch, err))
		return false;
	if (profile->goal == GOAL_EXTENTS)
		return extents_observe(&profile->extents, &pass->batch, err);
	return heap_replay(&profile->heap, &pass->batch, err);
}

static bool take_sample(struct profile *profile, struct pass *pass, struct error *err)
{
	if (!samples_read(&pass->stream, &pass->sample, err))
		return false;
	if (!pass->sample.present)
		return true;
	if (profile->goal == GOAL_WEIGHTS)
		return stacks_add_sample(&profile->stacks, &profile->draft, &profile->sites,
					 &pass->sample, err);
	vec_for_each(frame, &pass->sample.lua)
		if (frame->kind == FRAME_C &&
		    !natives_note_entry(&profile->symtab.natives, frame->function))
			return error_nomem(err);
	return true;
}

static bool read_body(struct profile *profile, struct pass *pass, struct error *err)
{
	CLEANUP(progress_deinit) struct progress progress;
	const struct input *in = pass->stream.in;
	uint64_t shown = 0;

	progress_init(&progress);
	if (profile->goal == GOAL_EXTENTS && !extents_start(&profile->extents, err))
		return false;
	while (!pass->stream.ended) {
		if (!(profile->body == BODY_MEMPROF ? take_events : take_sample)(profile, pass,
										 err))
			return false;
		if (shown != in->window.end_offset) {
			shown = in->window.end_offset;
			progress_bytes(&progress, in->name, shown, in->size);
		}
	}
	return true;
}

bool profile_read(struct profile *profile, struct input *in, struct error *err)
{
	CLEANUP(pass_deinit) struct pass pass = { 0 };
	bool whole = stream_init(&pass.stream, in, &profile->symtab, err);

	profile->body = pass.stream.body;
	if (whole && read_body(profile, &pass, err))
		return true;
	if (err->code == ENOMEM && !span_starts(span_of(err->text), in->name))
		return error_prefix(err, "%s: offset %" PRIu64, in->name,
				    cursor_offset(&in->window));
	profile->partial = pass.stream.broken;
	profile->breach = *err;
	return profile->partial;
}

bool profile_finish(struct profile *profile, struct error *err)
{
	CLEANUP(stacks_deinit) struct stacks apart = profile->stacks;

	profile->stacks = (struct stacks){ 0 };
	heap_settle(&profile->heap);
	return libraries_load_symbols(&profile->libraries, &profile->symtab.natives, err) &&
	       functions_list(&profile->functions, &profile->symtab.natives, &profile->libraries,
			      err) &&
	       (!stacks_count(&apart) || merge_stacks(&apart, &profile->sites, &profile->functions,
						      profile->lua_only, &profile->stacks, err));
}
