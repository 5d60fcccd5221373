#include "perf-scripts/flame/recording.h"

#include "lib/base/file.h"
#include "lib/cli/message.h"

struct conversion {
	struct recording *recording;
	struct flame *flame;
	uint32_t *views[VIEW_APP + 1]; /* each stack of the profile, as the view shows it */
	VEC(uint32_t) path;
};

static void conversion_deinit(struct conversion *conversion)
{
	for (size_t view = 0; view < ARRAY_SIZE(conversion->views); view++)
		free(conversion->views[view]);
	vec_deinit(&conversion->path);
}

void recording_deinit(struct recording *recording)
{
	profile_deinit(&recording->profile);
	stalls_deinit(&recording->stalls);
	free(recording->stacks);
	free(recording->names);
	free(recording->sites);
}

bool recording_is_at(const char *path)
{
	AUTO_CLOSE int fd = file_is_standard(path) ? -1 : file_open_regular(path);
	char magic[sizeof("PERFILE2") - 1];
	struct stat info;

	if (fd < 0)
		return !file_is_standard(path) && stat(path, &info) == 0 && S_ISDIR(info.st_mode);
	return read(fd, magic, sizeof(magic)) == sizeof(magic) &&
	       memcmp(magic, "PERFILE2", sizeof(magic)) == 0;
}

/* A source map may put a line in another file than its function's, where its number would mislead.
 */
static bool has_site(const struct frame *frame)
{
	return frame->function->kind == FUNCTION_SCRIPT && frame->line &&
	       span_equal(frame->file, frame->function->file);
}

static bool name_frames(struct recording *recording, struct flame *flame)
{
	const struct profile *profile = &recording->profile;

	recording->names = calloc(profile->functions.count + 1, sizeof(uint32_t));
	recording->sites = calloc(profile->frames.count + 1, sizeof(uint32_t));
	if (!recording->names || !recording->sites)
		return false;
	for (size_t id = 0; id < profile->functions.count; id++)
		if (!flame_intern_name(flame, profile->functions.items[id], &recording->names[id]))
			return false;
	for (size_t id = 0; id < profile->frames.count; id++) {
		const struct frame *frame = profile->frames.items[id];
		const struct site site = { recording->names[frame->function->id], frame->line };

		recording->sites[id] = NO_SITE;
		if (!flame->compares && has_site(frame) &&
		    !strset_intern(&flame->sites,
				   (struct span){ (const char *)&site, sizeof(site) },
				   &recording->sites[id]))
			return false;
	}
	return true;
}

static bool convert_path(struct conversion *conversion, uint32_t id, size_t tree, uint32_t *path,
			 struct error *err)
{
	const struct recording *recording = conversion->recording;
	const struct profile *profile = &recording->profile;
	const struct profile_stack stack = profile_stack(
		profile, conversion->views[tree == TREE_LINES ? VIEW_SCRIPT : tree][id]);
	size_t depth = 0;

	if (!vec_reserve(&conversion->path, stack.depth))
		return error_nomem(err);
	for (const uint32_t *frame = stack.frames; frame < stack.frames + stack.depth; frame++) {
		if (tree != TREE_LINES)
			conversion->path.items[depth++] =
				recording->names[profile_function(profile, *frame)->id];
		else if (recording->sites[*frame] != NO_SITE)
			conversion->path.items[depth++] = recording->sites[*frame];
	}
	return flame_intern_path(conversion->flame, conversion->path.items, depth, path, err);
}

static bool convert_stack(struct conversion *conversion, uint32_t id, struct error *err)
{
	struct flame_stack paths;

	for (size_t tree = 0; tree < TREE_COUNT; tree++)
		if (!convert_path(conversion, id, tree, &paths.paths[tree], err))
			return false;
	return flame_intern_stack(conversion->flame, &paths, &conversion->recording->stacks[id],
				  err);
}

/* Only the stacks that samples have: the profile also holds those which its views made. */
static bool convert(struct recording *recording, struct flame *flame, enum side side,
		    struct error *err)
{
	CLEANUP(conversion_deinit)
	struct conversion conversion = { .recording = recording, .flame = flame };
	struct profile *profile = &recording->profile;
	const uint32_t count = profile_stack_count(profile);

	recording->stacks = malloc((size_t)count * sizeof(uint32_t));
	if (!recording->stacks)
		return error_nomem(err);
	memset(recording->stacks, 0xff, (size_t)count * sizeof(uint32_t));
	for (size_t view = 0; view < ARRAY_SIZE(conversion.views); view++) {
		conversion.views[view] = profile_view_all(profile, (enum view)view);
		if (!conversion.views[view])
			return error_nomem(err);
	}
	if ((!flame->compares && !stalls_find(&recording->stalls, profile)) ||
	    !name_frames(recording, flame))
		return error_nomem(err);
	vec_for_each(sample, &profile->samples) {
		struct counts counts = { 0 };

		if (recording->stacks[sample->stack] == UINT32_MAX &&
		    !convert_stack(&conversion, sample->stack, err))
			return false;
		counts.of[side] = (double)sample->weight;
		flame_count(flame, recording->stacks[sample->stack], counts);
	}
	return true;
}

static bool describe(const struct profile *profile, const struct query *query,
		     struct source *source, struct error *err)
{
	const bool names_itself = strcmp(profile->weight_name, weight_word(WEIGHT_SAMPLES)) != 0 &&
				  strcmp(profile->weight_name, weight_word(WEIGHT_PERIOD)) != 0;
	const char *first = query->inputs.items[0];

	source->path = file_is_standard(first) ? NULL : first;
	source->more_paths = query->inputs.count - 1;
	source->grain = (double)profile->samples.items[0].weight;
	vec_for_each(sample, &profile->samples)
		if (sample->weight != profile->samples.items[0].weight)
			source->grain = 0;
	text_add(&source->unit, span_of(profile->unit));
	text_add(&source->weight, span_of(names_itself ? profile->weight_name : profile->event));
	return !(source->unit.failed || source->weight.failed) || error_nomem(err);
}

static bool check_size(const struct profile *profile, const struct query *query, struct error *err)
{
	if (!profile->total)
		return error_set(err, "%s: no sample to draw", query->inputs.items[0]);
	if (profile->samples.count <= FLAME_SAMPLE_LIMIT)
		return true;
	error_set(err, "%zu samples, and a page holds %d", profile->samples.count,
		  FLAME_SAMPLE_LIMIT);
	return error_hint(err,
			  "choose a shorter time, or do without the timeline: "
			  "perfmap-fold FILE... | perfmap-flame");
}

int recording_read(struct recording *recording, const struct query *query, struct flame *flame,
		   enum side side)
{
	const struct profile *profile = &recording->profile;
	int status = profile_read(&recording->profile, query);
	struct error err;

	if (status == STATUS_FAILED)
		return status;
	if (!check_size(profile, query, &err) ||
	    !describe(profile, query, &flame->sources[side], &err) ||
	    !convert(recording, flame, side, &err))
		return cli_fail(&err);
	flame->sources[side].is_partial = status == STATUS_PARTIAL;
	return status;
}
