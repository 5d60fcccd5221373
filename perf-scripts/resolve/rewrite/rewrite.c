#include "perf-scripts/resolve/rewrite/rewrite.h"

#include "lib/perfdata/features.h"
#include "lib/perfdata/synth.h"
#include "perf-scripts/resolve/output/publish.h"
#include "perf-scripts/resolve/rewrite/sample.h"

#define RECORDS_PER_PROGRESS 1024

/* Our MMAP2 records are written before the build ids in their paths are known. */
struct pending_path {
	uint64_t position;
	size_t file;
};

struct rewrite {
	struct resolve_input *input;
	struct rewrite_totals *totals;
	struct publisher publisher;
	struct perf_writer *writer;
	struct catalog catalog;
	VEC(struct pending_path) pending;
	/* By a process's address plus a file's number: 1 more than the time of its earliest MMAP2.
	 */
	struct u64map mapped_from;
	struct sample_editor editor;
	uint64_t earliest; /* the time of the first sample that was kept, or 0 */
};

_Static_assert(sizeof(struct perf_process) >= CATALOG_FILES_MAX, "mapped_from needs distinct keys");

static void rewrite_free(struct rewrite **rewrite)
{
	if (!*rewrite)
		return;
	perf_writer_free((*rewrite)->writer);
	publisher_deinit(&(*rewrite)->publisher);
	catalog_deinit(&(*rewrite)->catalog);
	vec_deinit(&(*rewrite)->pending);
	u64map_deinit(&(*rewrite)->mapped_from);
	free(*rewrite);
}

/*
 * The record gets the time of the sample that needs it, which keeps it after the process's fork
 * and inside perf's round. Should an earlier sample follow in the file, it is written again.
 */
static bool map_symbol_file(struct rewrite *rewrite, const struct perf_process *process,
			    const struct perf_sample *sample, size_t file, struct error *err)
{
	uint64_t *mapped_from = u64map_entry(&rewrite->mapped_from, (uintptr_t)process + file);
	AUTO_FREE char *path = NULL;

	if (!mapped_from)
		return error_nomem(err);
	if (likely(*mapped_from && *mapped_from - 1 <= sample->time))
		return true;
	*mapped_from = sample->time + 1;
	path = publisher_draft_path(&rewrite->publisher, rewrite->catalog.files[file].name);
	if (!path ||
	    !vec_push(&rewrite->pending,
		      (struct pending_path){ perf_writer_position(rewrite->writer), file }))
		return error_nomem(err);
	return perf_synth_mmap(
		rewrite->writer,
		&(struct perf_mmap){ .pid = sample->pid,
				     .tid = sample->tid,
				     .start = rewrite->catalog.base + file * SYMFILE_SPAN,
				     .size = SYMFILE_SPAN,
				     .path = path },
		sample->time, err);
}

static bool is_wanted(const struct options *options, uint64_t time)
{
	return time >= options->from && (!options->until || time < options->until);
}

/* perf would give up at such a record, and lose all that follows. */
static bool drop_damaged(struct rewrite *rewrite, const struct perf_record *record,
			 struct error *err)
{
	if (!rewrite->totals->damaged_samples++) {
		perf_reader_blame(rewrite->input->reader, record, err);
		cli_say("%s\n  such samples are left out", err->text);
	}
	return true;
}

/* The period is the last field before the call chain, unless counters were read too. */
static void patch_fields(uint8_t *out, const struct perf_sample *sample, uint64_t period)
{
	const uint64_t type = sample->event->attr.sample_type;

	memcpy(out + offsetof(struct perf_event_header, misc), &sample->misc, sizeof(sample->misc));
	if ((type & (PERF_SAMPLE_PERIOD | PERF_SAMPLE_READ)) == PERF_SAMPLE_PERIOD)
		memcpy(out + sample->offsets.chain - sizeof(period), &period, sizeof(period));
}

static bool rewrite_sample(struct rewrite *rewrite, const struct perf_record *record,
			   struct error *err)
{
	struct symbolizer *symbolizer = rewrite->input->symbolizer;
	struct stack_origin origin;
	struct perf_sample sample;
	struct stack stack;
	bool drop_dump;
	size_t size;
	uint8_t *out;

	if (!perf_sample_parse(perf_reader_meta(rewrite->input->reader), record, &sample))
		return drop_damaged(rewrite, record, err);
	if (!is_wanted(rewrite->input->options, sample.time)) {
		rewrite->totals->outside_time++;
		return true;
	}
	if (!symbolize(symbolizer, &sample, &stack, err))
		return false;
	origin = symbolizer_origin(symbolizer);
	drop_dump = survey_unwinds(symbolizer_survey(symbolizer), sample.event);
	sample_edit(&rewrite->editor, &sample, &stack, &origin,
		    perf_sample_chain_room(record, &sample, drop_dump));
	if (unlikely(rewrite->catalog.failed)) {
		*err = rewrite->catalog.failure;
		return false;
	}
	for (unsigned int left = rewrite->editor.files; left; left &= left - 1)
		if (!map_symbol_file(rewrite, origin.process, &sample, (size_t)__builtin_ctz(left),
				     err))
			return false;
	out = perf_writer_reserve(rewrite->writer, err);
	if (!out)
		return false;
	size = perf_sample_rewrite(record, &sample, drop_dump, out);
	patch_fields(out, &sample, origin.period);
	perf_writer_commit(rewrite->writer, size);
	if (!rewrite->totals->samples++ || sample.time < rewrite->earliest)
		rewrite->earliest = sample.time;
	return true;
}

static bool put_mmap(struct rewrite *rewrite, const struct perf_record *record,
		     const struct perf_mmap *mmap, const char *path, uint64_t file_offset,
		     struct error *err)
{
	uint8_t *out = perf_writer_reserve(rewrite->writer, err);
	size_t size = out ? perf_mmap_rewrite(record, mmap, path, file_offset, out) : 0;

	perf_writer_commit(rewrite->writer, size);
	return out && (size || perf_writer_put(rewrite->writer, record->data, record->size, err));
}

static bool rewrite_mmap(struct rewrite *rewrite, const struct perf_record *record, uint64_t time,
			 struct error *err)
{
	enum remapping remapping = REMAP_KEEP;
	AUTO_FREE char *owned = NULL;
	struct perf_mmap mmap, known;

	if (perf_mmap_parse(record, &mmap) && mmap.executable) {
		known = mmap;
		remapping = symbolizer_remap(rewrite->input->symbolizer, time, &known, &owned);
	}
	if (remapping == REMAP_KEEP || (remapping == REMAP_EARLIER && !rewrite->editor.renews))
		return perf_writer_put(rewrite->writer, record->data, record->size, err);
	if (remapping == REMAP_EARLIER) {
		publish_no_more(&rewrite->publisher, mmap.path);
		return true;
	}
	return (remapping != REMAP_SAVED ||
		publish_saved_binary(&rewrite->publisher, known.path, err)) &&
	       put_mmap(rewrite, record, &mmap, known.path, known.file_offset, err);
}

static bool rewrite_record(struct rewrite *rewrite, const struct perf_record *record,
			   struct error *err)
{
	const uint64_t until = rewrite->input->options->until;
	uint64_t time;

	if (record->type == PERF_RECORD_SAMPLE)
		return rewrite_sample(rewrite, record, err);
	time = perf_record_time(perf_reader_meta(rewrite->input->reader), record);
	if (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2)
		return rewrite_mmap(rewrite, record, time, err);
	if ((record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE) &&
	    !is_wanted(rewrite->input->options, time))
		return true;
	/* A thread that exits after the span may have been waiting at its end. */
	if (record->type == PERF_RECORD_EXIT && until && time >= until)
		return true;
	return perf_writer_put(rewrite->writer, record->data, record->size, err);
}

static bool state_span(struct rewrite *rewrite, struct error *err)
{
	const struct options *options = rewrite->input->options;
	const uint64_t from = options->from ? options->from : rewrite->earliest;

	return !from || !options->until ||
	       perf_feature_set_span(&rewrite->publisher.meta, from, options->until, err);
}

static bool rewrite_records(struct rewrite *rewrite, struct error *err)
{
	struct perf_reader *reader = rewrite->input->reader;
	struct perf_record record;
	enum perf_read result;

	for (uint64_t count = 1;
	     (result = perf_reader_next(reader, &record, err)) == PERF_READ_RECORD; count++) {
		if (!rewrite_record(rewrite, &record, err))
			return false;
		if (count % RECORDS_PER_PROGRESS == 0)
			progress_bytes(&rewrite->input->progress, "resolving",
				       perf_reader_position(reader), perf_reader_total(reader));
	}
	return result != PERF_READ_FAILED;
}

static bool finish_symbol_file(struct rewrite *rewrite, size_t number, struct error *err)
{
	const struct catalog_file *file = &rewrite->catalog.files[number];
	AUTO_FREE char *path = NULL;

	if (!publish_symbol_file(&rewrite->publisher, file->symbols, file->name,
				 rewrite->editor.leaf_files >> number & 1, &path, err))
		return false;
	vec_for_each(pending, &rewrite->pending)
		if (pending->file == number &&
		    !perf_writer_patch(rewrite->writer, pending->position + PERF_MMAP2_PATH_OFFSET,
				       path, strlen(path), err))
			return false;
	return true;
}

bool rewrite_recording(struct resolve_input *input, const struct rewrite_to *to,
		       struct rewrite_totals *totals, struct error *err)
{
	CLEANUP(rewrite_free) struct rewrite *rewrite = calloc(1, sizeof(*rewrite));

	*totals = (struct rewrite_totals){ 0 };
	if (!rewrite)
		return error_nomem(err);
	rewrite->input = input;
	rewrite->totals = totals;
	catalog_init(&rewrite->catalog, symbolizer_survey(input->symbolizer));
	rewrite->editor.catalog = &rewrite->catalog;
	rewrite->editor.marks = symbolizer_marks(input->symbolizer);
	rewrite->editor.view = input->options->view;
	rewrite->editor.renews =
		input->options->view != VIEW_ALL || symbolizer_has_moved(input->symbolizer);
	if (!publisher_init(&rewrite->publisher, input->symbolizer, to->folder_of, to->like, err))
		return false;
	rewrite->writer =
		perf_writer_new(to->fd, to->name, PERF_FORM_FILE, &rewrite->publisher.meta, err);
	if (!rewrite->writer || !perf_reader_rewind(input->reader, err) ||
	    !rewrite_records(rewrite, err) || !state_span(rewrite, err))
		return false;
	totals->too_deep = rewrite->editor.too_deep;
	totals->deepest = rewrite->editor.deepest;
	for (size_t i = 0; i < rewrite->catalog.count; i++)
		if (!finish_symbol_file(rewrite, i, err))
			return false;
	totals->has_cached_files = rewrite->catalog.count && rewrite->publisher.cache;
	return publish_binaries(&rewrite->publisher, err) &&
	       perf_writer_finish(rewrite->writer, err);
}
