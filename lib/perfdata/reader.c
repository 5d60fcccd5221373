#include "lib/perfdata/reader.h"

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/scratch.h"
#include "lib/perfdata/deferred.h"
#include "lib/perfdata/header.h"
#include "lib/perfdata/stream.h"

#include <fcntl.h>
#include <inttypes.h>

struct perf_reader {
	char *name;
	struct perf_meta meta;
	struct perf_layout layout;
	struct perf_stream main;
	struct perf_stream *current;
	uint64_t meta_end; /* header records before this offset are in `meta` already */

	/* A --threads folder has the main file `data`, and bare records in data.0, data.1... */
	bool is_folder;
	unsigned int parts_opened;
	struct perf_stream part;
	struct text part_name;

	struct perf_record held; /* read while looking for the end of a pipe's header */
	bool holding;
	bool ended;	  /* only samples that waited for their call chains are left */
	struct error cut; /* the first loss */
	uint64_t done;	  /* bytes of the files before the current one */
	uint64_t total;
	struct perf_deferred deferred;
};

void perf_reader_close(struct perf_reader *reader)
{
	if (!reader)
		return;
	perf_stream_close(&reader->main);
	perf_stream_close(&reader->part);
	text_deinit(&reader->part_name);
	perf_deferred_deinit(&reader->deferred);
	perf_meta_deinit(&reader->meta);
	free(reader->name);
	free(reader);
}

static const char *name_part(struct perf_reader *reader, unsigned int number)
{
	text_truncate(&reader->part_name, 0);
	text_printf(&reader->part_name, "%s/data.%u", reader->name, number);
	return text_string(&reader->part_name);
}

static enum perf_read open_next_part(struct perf_reader *reader, struct error *err)
{
	const char *name = name_part(reader, reader->parts_opened);

	if (!reader->is_folder || access(name, F_OK) != 0)
		return PERF_READ_END;
	reader->done += reader->current->in.size;
	reader->parts_opened++;
	reader->current = &reader->part;
	input_close(&reader->part.in);
	perf_stream_restart(&reader->part, UINT64_MAX);
	return input_open(&reader->part.in, name, err) ? PERF_READ_RECORD : PERF_READ_FAILED;
}

static enum perf_read report_end(const struct perf_reader *reader, struct error *err)
{
	if (reader->layout.unfinished)
		error_code(err, ENODATA,
			   "%s: perf did not finish the recording, which is cut at "
			   "offset %" PRIu64,
			   reader->name, perf_reader_position(reader));
	else if (*reader->cut.text)
		*err = reader->cut;
	else if (reader->layout.features_cut)
		error_code(err, ENODATA,
			   "%s: the recording is cut at offset %" PRIu64 ", after its last record",
			   reader->name, reader->main.in.size);
	else
		return PERF_READ_END;
	return PERF_READ_CUT;
}

/* Damage in one file of a folder costs only the rest of that file. */
static enum perf_read next_of_any_file(struct perf_reader *reader, struct perf_record *record,
				       struct error *err)
{
	enum perf_read result;

	do {
		result = perf_stream_next(reader->current, record, err);
		if (result == PERF_READ_RECORD || result == PERF_READ_FAILED)
			return result;
		if (result == PERF_READ_CUT && !*reader->cut.text)
			reader->cut = *err;
		result = open_next_part(reader, err);
	} while (result == PERF_READ_RECORD);
	return result == PERF_READ_END ? report_end(reader, err) : result;
}

static enum perf_read next_stored(struct perf_reader *reader, struct perf_record *record,
				  struct error *err)
{
	enum perf_read result;

	if (unlikely(reader->holding)) {
		reader->holding = false;
		*record = reader->held;
		return PERF_READ_RECORD;
	}
	while ((result = next_of_any_file(reader, record, err)) == PERF_READ_RECORD) {
		if (likely(record->type < PERF_TOOL_FIRST))
			break;
		/* A folder's files overlap in time, so one file's rounds would mislead. */
		if (record->type == PERF_TOOL_FINISHED_ROUND && reader->is_folder)
			continue;
		if (!perf_header_is_record(record->type))
			break;
		if (reader->current != &reader->main || record->offset < reader->meta_end)
			continue;
		reader->meta_end = record->offset + record->size;
		if (!perf_header_take_record(&reader->meta, record, err)) {
			error_prefix(err, "%s: the record at offset %" PRIu64 " is damaged",
				     reader->name, record->offset);
			return PERF_READ_FAILED;
		}
	}
	return result;
}

enum perf_read perf_reader_next(struct perf_reader *reader, struct perf_record *record,
				struct error *err)
{
	struct perf_deferred *deferred = &reader->deferred;
	bool taken;

	if (likely(!reader->meta.deferred))
		return next_stored(reader, record, err);
	while (!perf_deferred_next(deferred, &reader->meta, record)) {
		enum perf_read result;

		if (reader->ended)
			return report_end(reader, err);
		result = next_stored(reader, record, err);
		if (result == PERF_READ_FAILED)
			return result;
		if (result != PERF_READ_RECORD) {
			reader->ended = true;
			perf_deferred_give_up(deferred);
		} else if (!perf_deferred_take(deferred, &reader->meta, record, &taken)) {
			error_nomem(err);
			return PERF_READ_FAILED;
		} else if (!taken) {
			break;
		}
	}
	return PERF_READ_RECORD;
}

bool perf_reader_blame(const struct perf_reader *reader, const struct perf_record *record,
		       struct error *err)
{
	return error_set(err, "%s: a record is damaged at offset %" PRIu64,
			 reader->current->in.name, record->offset);
}

bool perf_reader_rewind(struct perf_reader *reader, struct error *err)
{
	reader->current = &reader->main;
	reader->parts_opened = 0;
	reader->done = 0;
	reader->holding = false;
	reader->ended = false;
	perf_deferred_deinit(&reader->deferred);
	perf_stream_restart(&reader->main, reader->layout.data_end);
	return perf_input_seek(&reader->main.in, reader->layout.data_start, err) ||
	       error_prefix(err, "%s", reader->name);
}

static bool start_pipe(struct perf_reader *reader, struct error *err)
{
	enum perf_read result;

	reader->layout.data_start = PERF_PIPE_HEADER_SIZE;
	reader->layout.data_end = UINT64_MAX;
	perf_stream_restart(&reader->main, UINT64_MAX);
	if (!cursor_skip(&reader->main.in.window, PERF_PIPE_HEADER_SIZE, err))
		return false;
	result = next_stored(reader, &reader->held, err);
	reader->holding = result == PERF_READ_RECORD;
	if (result == PERF_READ_FAILED)
		return false;
	return reader->meta.events.count ||
	       error_set(err, "%s: the recording ends, or is damaged, before it lists its events",
			 reader->name);
}

/* Goes on with a copy of the pipe, from its first byte. */
static bool save_pipe(struct input *in, struct error *err)
{
	AUTO_CLOSE int copy = scratch_open(err);
	const char *name = in->name;

	if (copy < 0)
		return false;
	if (!file_write_all(copy, in->window.at, cursor_left(&in->window)) ||
	    !file_copy(in->fd, copy) || lseek(copy, 0, SEEK_SET) != 0) {
		error_errno(err, "%s: cannot save it to a scratch file", name);
		return error_hint(err, "set TMPDIR to a folder with enough room");
	}
	input_close(in);
	return input_adopt(in, take_fd(&copy), name, err) &&
	       input_fill(in, PERF_PIPE_HEADER_SIZE, err);
}

static bool start(struct perf_reader *reader, bool seekable, struct error *err)
{
	struct input *in = &reader->main.in;

	if ((in->size && !perf_input_seek(in, 0, err)) ||
	    !input_fill(in, PERF_PIPE_HEADER_SIZE, err))
		return false;
	if (!perf_header_form(in, &reader->layout.form, err))
		return error_prefix(err, "%s", reader->name);
	/* The file form has its features at the end, also when it comes through a pipe. */
	if (!in->size && (seekable || reader->layout.form == PERF_FORM_FILE) && !save_pipe(in, err))
		return false;
	reader->total += in->size;
	if (reader->layout.form == PERF_FORM_PIPE)
		return start_pipe(reader, err);
	if (!perf_header_read(in, &reader->meta, &reader->layout, err))
		return error_prefix(err, "%s", reader->name);
	return perf_reader_rewind(reader, err);
}

/* Returns a descriptor of the file that has the header. */
static int open_main_file(struct perf_reader *reader, int fd)
{
	struct stat status;

	if (fstat(fd, &status) != 0 || !S_ISDIR(status.st_mode))
		return fcntl(fd, F_DUPFD_CLOEXEC, 0);
	reader->is_folder = true;
	for (unsigned int part = 0; stat(name_part(reader, part), &status) == 0; part++)
		reader->total += (uint64_t)status.st_size;
	return openat(fd, "data", O_RDONLY | O_CLOEXEC);
}

static bool init(struct perf_reader *reader, int fd, bool seekable, struct error *err)
{
	int main_fd = open_main_file(reader, fd);

	reader->current = &reader->main;
	if (main_fd < 0 && reader->is_folder && errno == ENOENT)
		return error_set(err, "%s: a folder, but not one that perf record wrote",
				 reader->name);
	if (main_fd < 0)
		return error_errno(err, "%s", reader->name);
	return input_adopt(&reader->main.in, main_fd, reader->name, err) &&
	       start(reader, seekable, err);
}

static struct perf_reader *create(int fd, const char *name, bool seekable, struct error *err)
{
	struct perf_reader *reader = calloc(1, sizeof(*reader));

	if (!reader || !(reader->name = strdup(name)))
		error_nomem(err);
	else if (init(reader, fd, seekable, err))
		return reader;
	perf_reader_close(reader);
	return NULL;
}

static struct perf_reader *open_path(const char *path, bool seekable, struct error *err)
{
	AUTO_CLOSE int fd = -1;

	if (strcmp(path, "-") == 0)
		return create(STDIN_FILENO, "standard input", seekable, err);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd >= 0)
		return create(fd, path, seekable, err);
	error_errno(err, "%s", path);
	if (err->code == ENOENT)
		error_hint(err, "name the recording with -i, or make one: perfmap-record -p PID");
	return NULL;
}

struct perf_reader *perf_reader_open(const char *path, struct error *err)
{
	return open_path(path, false, err);
}

struct perf_reader *perf_reader_open_seekable(const char *path, struct error *err)
{
	return open_path(path, true, err);
}

struct perf_reader *perf_reader_open_fd(int fd, const char *name, struct error *err)
{
	return create(fd, name, false, err);
}

void perf_reader_allow_mapping(struct perf_reader *reader)
{
	reader->main.may_map = true;
}

const char *perf_reader_name(const struct perf_reader *reader)
{
	return reader->name;
}

uint64_t perf_reader_saved_at(const struct perf_reader *reader)
{
	struct stat file;

	if (fstat(reader->main.in.fd, &file) != 0 || !S_ISREG(file.st_mode))
		return UINT64_MAX;
	return timespec_ns(file.st_mtim);
}

const struct perf_meta *perf_reader_meta(const struct perf_reader *reader)
{
	return &reader->meta;
}

uint64_t perf_reader_position(const struct perf_reader *reader)
{
	return reader->done + cursor_offset(&reader->current->in.window);
}

uint64_t perf_reader_total(const struct perf_reader *reader)
{
	return reader->total;
}
