#include "lib/base/file.h"
#include "lib/base/output.h"
#include "perf-scripts/flame/folded.h"
#include "perf-scripts/flame/page.h"
#include "perf-scripts/flame/settings.h"

#include <fcntl.h>
#include <inttypes.h>

static bool choose_pairing(const struct settings *settings, struct folded_reader *reader,
			   struct error *err)
{
	reader->paired = settings->counts == COUNTS_TWO;
	if (settings->counts != NOT_GIVEN)
		return true;
	if (!folded_looks_paired(reader->in, &reader->paired, err))
		return false;
	if (!reader->paired)
		return true;
	if (settings->before) {
		error_set(err, "%s: has two counts a line, so it is a comparison already",
			  reader->in->name);
		return error_hint(err,
				  "leave out --diff; or, if names end in numbers, add --counts 1");
	}
	cli_warn(
		"%s: taking the two numbers on each line as counts before and after\n"
		"  if the first is part of a name, add --counts 1",
		reader->in->name);
	return true;
}

static bool read_folded_side(const struct settings *settings, enum side side,
			     struct narrower *narrower, struct error *err)
{
	const char *path = side == SIDE_BEFORE ? settings->before : settings->query.inputs.items[0];
	CLEANUP(input_close) struct input in = { 0 };
	CLEANUP(progress_deinit) struct progress progress;
	struct folded_reader reader = { &in, narrower, side, .progress = &progress };

	progress_init(&progress);
	narrower->flame->sources[side].path = file_is_standard(path) ? NULL : path;
	if (!input_open(&in, path, err) || !choose_pairing(settings, &reader, err))
		return false;
	narrower->flame->compares |= reader.paired;
	return folded_read(&reader, err);
}

static int report_skipped(const struct flame *flame)
{
	int status = STATUS_DONE;

	for (size_t side = 0; side < SIDE_COUNT; side++) {
		const struct source *source = &flame->sources[side];

		if (source->skipped == 1)
			cli_say("%s; left that line out", source->first_skip.text);
		else if (source->skipped)
			cli_say("%s; left out %" PRIu64 " such lines", source->first_skip.text,
				source->skipped);
		if (source->skipped)
			status = STATUS_PARTIAL;
	}
	return status;
}

static int read_folded(const struct settings *settings, struct flame *flame)
{
	CLEANUP(narrower_deinit) struct narrower narrower = { 0 };
	struct error err;

	if (!narrower_init(&narrower, flame, &err) ||
	    !read_folded_side(settings, SIDE_AFTER, &narrower, &err) ||
	    (settings->before && !read_folded_side(settings, SIDE_BEFORE, &narrower, &err)))
		return cli_fail(&err);
	return report_skipped(flame);
}

/* Ids and times differ from one recording to the next, so they select in the later one only. */
static int read_recordings(const struct settings *settings, struct recording *recording,
			   struct flame *flame)
{
	CLEANUP(recording_deinit) struct recording earlier = { 0 };
	const char *before = settings->before;
	struct query query = settings->query;
	int status = recording_read(recording, &query, flame, SIDE_AFTER), earlier_status;

	if (status == STATUS_FAILED || !before)
		return status;
	query.inputs.items = &before;
	query.inputs.count = 1;
	query.filter = (struct filter){ .thread_names = query.filter.thread_names };
	earlier_status = recording_read(&earlier, &query, flame, SIDE_BEFORE);
	return earlier_status == STATUS_DONE ? status : earlier_status;
}

static bool set_unit(struct flame *flame, const char *unit, struct error *err)
{
	for (size_t side = 0; side < SIDE_COUNT; side++) {
		struct text *text = &flame->sources[side].unit;

		if (unit)
			text_truncate(text, 0);
		if (!text->size)
			text_add(text, span_of(unit ? unit : "samples"));
		if (text->failed)
			return error_nomem(err);
	}
	return true;
}

/* A tool that names no weight may still count the same thing. */
static void warn_if_unlike(const struct flame *flame)
{
	const struct source *after = &flame->sources[SIDE_AFTER];
	const struct source *before = &flame->sources[SIDE_BEFORE];
	const bool same_unit = span_equal(text_span(&after->unit), text_span(&before->unit));

	if (same_unit && (!after->weight.size || !before->weight.size ||
			  span_equal(text_span(&after->weight), text_span(&before->weight))))
		return;
	cli_warn("the two profiles measure different things: %s before, %s after",
		 text_string(same_unit ? &before->weight : &before->unit),
		 text_string(same_unit ? &after->weight : &after->unit));
}

/*
 * Whoever folded the stacks chose their frames. Waits, though, all end in the scheduler, and their
 * last script is the runtime's wrapper of the system call.
 */
static enum view choose_view(const struct settings *settings, const struct flame *flame)
{
	if (settings->view != NOT_GIVEN)
		return (enum view)settings->view;
	if (span_starts(text_span(&flame->sources[SIDE_AFTER].weight), weight_word(WEIGHT_OFF_CPU)))
		return VIEW_APP;
	return settings->from_recording ? VIEW_SCRIPT : VIEW_ALL;
}

static bool write_page(const struct settings *settings, const struct flame *flame,
		       const struct recording *recording, struct output *out, struct error *err)
{
	const char *root_path = settings->source_root;
	AUTO_CLOSE int root = root_path ? open(root_path, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
	struct listings listings = { .root = root };
	const struct page page = {
		.flame = flame,
		.title = settings->title,
		.opens = choose_view(settings, flame),
		.recording = settings->from_recording && !flame->compares ? recording : NULL,
		.listings = settings->with_source ? &listings : NULL,
	};

	if (root_path && root < 0)
		return error_errno(err, "%s", root_path);
	if (!page_write(out->file, &page, err) || !output_commit(out, err))
		return false;
	if (listings.missing)
		cli_warn("no source for %zu %s: %s%s", listings.missing,
			 listings.missing == 1 ? "file" : "files, such as",
			 listings.first_missing.text,
			 root_path ? "" : "\n  if the files are elsewhere, add --source-root DIR");
	return true;
}

static int draw(const struct settings *settings)
{
	CLEANUP(output_deinit) struct output out = { 0 };
	CLEANUP(flame_deinit) struct flame flame = { .compares = settings->before };
	CLEANUP(recording_deinit) struct recording recording = { 0 };
	struct error err;
	int status;

	if ((settings->before && !output_spares_input(settings->output, settings->before, &err)) ||
	    !query_open_output(&settings->query, settings->output, &out, &err))
		return cli_fail(&err);
	status = settings->from_recording ? read_recordings(settings, &recording, &flame)
					  : read_folded(settings, &flame);
	if (status == STATUS_FAILED)
		return status;
	if (!set_unit(&flame, settings->unit, &err) ||
	    !write_page(settings, &flame, &recording, &out, &err))
		return cli_fail(&err);
	if (settings->before)
		warn_if_unlike(&flame);
	return status;
}

int main(int argc, char **argv)
{
	CLEANUP(settings_deinit) struct settings settings = { 0 };
	int status = settings_parse(&settings, argc, argv);

	return status == CLI_RUN ? draw(&settings) : status;
}
