#include "perf-scripts/resolve/rewrite.h"

#include "lib/perfdata/synth.h"
#include "perf-scripts/resolve/chain.h"
#include "perf-scripts/resolve/publish.h"

#define RECORDS_PER_PROGRESS 1024

/*
 * perf names what is left in anonymous memory from /tmp/perf-PID.map, which has no time, and so
 * would guess where we refused to. Under any other name it leaves that memory alone.
 */
#define JIT_MEMORY "[jit]"

/* Our MMAP2 records are written before the build ids in their paths are known. */
struct pending_path {
	uint64_t position;
	enum language language;
};

struct rewrite {
	struct resolver *resolver;
	struct publisher publisher;
	struct perf_writer *writer;
	VEC(struct pending_path) pending;
	struct chain chain;
};

static void rewrite_free(struct rewrite **rewrite)
{
	if (!*rewrite)
		return;
	perf_writer_free((*rewrite)->writer);
	publisher_deinit(&(*rewrite)->publisher);
	vec_deinit(&(*rewrite)->pending);
	free(*rewrite);
}

/*
 * The record gets the time of the sample that needs it, which keeps it after the process's fork
 * and inside perf's round. Should an earlier sample follow in the file, it is written again.
 */
static bool map_symbol_file(struct rewrite *rewrite, struct target *target,
			    const struct perf_sample *sample, enum language language,
			    struct error *err)
{
	const struct pending_path pending = { perf_writer_position(rewrite->writer), language };
	const struct perf_mmap mmap = {
		.pid = sample->pid,
		.tid = sample->tid,
		.start = catalog_file_start(&rewrite->resolver->catalog, language),
		.size = SYMFILE_SPAN,
		.path = rewrite->publisher.paths[language],
	};

	target->mapped_from[language] = sample->time;
	return (vec_push(&rewrite->pending, pending) || error_nomem(err)) &&
	       perf_synth_mmap(rewrite->writer, &mmap, sample->time, err);
}

static struct target *target_at(struct resolver *resolver, uint32_t pid, uint64_t time)
{
	struct perf_process *process = perf_processes_at(&resolver->processes, pid, time);

	if (process)
		return target_of(resolver, process);
	resolver_fail(resolver, NULL);
	return NULL;
}

/* perf would give up at such a record, and lose all that follows. */
static bool drop_damaged(struct resolver *resolver, const struct perf_record *record,
			 struct error *err)
{
	if (!resolver->totals.damaged_samples++) {
		perf_reader_blame(resolver->reader, record, err);
		cli_say("%s\n  such samples are left out", err->text);
	}
	resolver->partial = true;
	return true;
}

static bool rewrite_sample(struct rewrite *rewrite, const struct perf_record *record,
			   struct error *err)
{
	struct resolver *resolver = rewrite->resolver;
	struct perf_sample sample;
	struct target *target;
	bool drop_dump;
	uint8_t *out;

	if (!perf_sample_parse(perf_reader_meta(resolver->reader), record, &sample))
		return drop_damaged(resolver, record, err);
	target = target_at(resolver, sample.pid, sample.time);
	if (!target)
		return true;
	drop_dump = chain_replaces_dump(resolver, sample.event);
	if (drop_dump)
		resolver->totals.dump_size = sample.event->attr.sample_stack_user;
	chain_resolve(&rewrite->chain, resolver, target, &sample,
		      perf_sample_chain_room(record, &sample, drop_dump));
	for (enum language language = 0; language < LANGUAGE_COUNT; language++)
		if (rewrite->chain.languages >> language & 1 &&
		    sample.time < target->mapped_from[language] &&
		    !map_symbol_file(rewrite, target, &sample, language, err))
			return false;
	out = perf_writer_reserve(rewrite->writer, err);
	if (!out)
		return false;
	perf_writer_commit(rewrite->writer, perf_sample_rewrite(record, &sample, drop_dump, out));
	resolver->totals.samples++;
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

/* What is recorded as anonymous memory may be known to hold a file's code. */
static struct perf_mmap as_known(const struct perf_process *process, uint64_t time,
				 struct perf_mmap mmap)
{
	struct perf_period unused = { 0, TIME_NEVER };
	const struct perf_mapping *known = perf_process_mapping(process, mmap.start, time, &unused);

	if (known && !known->anonymous && perf_path_is_anonymous(mmap.path)) {
		mmap.path = known->path;
		mmap.file_offset = known->file_offset + (mmap.start - known->start);
	}
	return mmap;
}

static bool rewrite_mmap(struct rewrite *rewrite, const struct perf_record *record,
			 struct error *err)
{
	struct resolver *resolver = rewrite->resolver;
	uint64_t time = perf_record_time(perf_reader_meta(resolver->reader), record);
	struct perf_process *process = NULL;
	AUTO_FREE char *saved = NULL;
	struct perf_mmap mmap, known;

	if (perf_mmap_parse(record, &mmap) && mmap.executable)
		process = perf_processes_at(&resolver->processes, mmap.pid, time);
	if (!process)
		return perf_writer_put(rewrite->writer, record->data, record->size, err);
	known = as_known(process, time, mmap);
	if (perf_path_is_anonymous(known.path) &&
	    target_outgrew_map(resolver, target_of(resolver, process)))
		return put_mmap(rewrite, record, &mmap, JIT_MEMORY, mmap.start, err);
	saved = saved_binary_path(resolver, process, known.path);
	if (saved)
		return publish_saved_binary(&rewrite->publisher, saved, err) &&
		       put_mmap(rewrite, record, &mmap, saved, known.file_offset, err);
	if (known.path != mmap.path)
		return put_mmap(rewrite, record, &mmap, known.path, known.file_offset, err);
	return perf_writer_put(rewrite->writer, record->data, record->size, err);
}

static bool rewrite_record(struct rewrite *rewrite, const struct perf_record *record,
			   struct error *err)
{
	if (record->type == PERF_RECORD_SAMPLE)
		return rewrite_sample(rewrite, record, err);
	if (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2)
		return rewrite_mmap(rewrite, record, err);
	return perf_writer_put(rewrite->writer, record->data, record->size, err);
}

static bool rewrite_records(struct rewrite *rewrite, struct error *err)
{
	struct resolver *resolver = rewrite->resolver;
	struct perf_reader *reader = resolver->reader;
	struct perf_record record;
	enum perf_read result;

	for (uint64_t count = 1;
	     (result = perf_reader_next(reader, &record, err)) == PERF_READ_RECORD; count++) {
		if (!rewrite_record(rewrite, &record, err))
			return false;
		if (unlikely(resolver->failed)) {
			*err = resolver->failure;
			return false;
		}
		if (count % RECORDS_PER_PROGRESS == 0)
			progress_bytes(&resolver->progress, "resolving",
				       perf_reader_position(reader), perf_reader_total(reader));
	}
	return result != PERF_READ_FAILED;
}

static bool complete_paths(struct rewrite *rewrite, struct error *err)
{
	vec_for_each(pending, &rewrite->pending) {
		const char *path = rewrite->publisher.paths[pending->language];

		if (!perf_writer_patch(rewrite->writer, pending->position + PERF_MMAP2_PATH_OFFSET,
				       path, strlen(path), err))
			return false;
	}
	return true;
}

static unsigned int languages_mapped(const struct rewrite *rewrite)
{
	unsigned int languages = 0;

	vec_for_each(pending, &rewrite->pending)
		languages |= 1U << pending->language;
	return languages;
}

bool rewrite_recording(struct resolver *resolver, int fd, const char *name, const char *folder,
		       struct error *err)
{
	CLEANUP(rewrite_free) struct rewrite *rewrite = calloc(1, sizeof(*rewrite));

	if (!rewrite)
		return error_nomem(err);
	rewrite->resolver = resolver;
	if (!publisher_init(&rewrite->publisher, resolver, folder, err))
		return false;
	rewrite->writer = perf_writer_new(fd, name, PERF_FORM_FILE, &rewrite->publisher.meta, err);
	if (!rewrite->writer || !perf_reader_rewind(resolver->reader, err) ||
	    !rewrite_records(rewrite, err))
		return false;
	resolver->has_new_names = rewrite->pending.count;
	return publish_files(&rewrite->publisher, languages_mapped(rewrite), rewrite->chain.leaves,
			     err) &&
	       complete_paths(rewrite, err) && perf_writer_finish(rewrite->writer, err);
}
