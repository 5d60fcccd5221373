#include "perf-scripts/resolve/output/destination.h"

#include "lib/base/file.h"
#include "lib/base/scratch.h"
#include "lib/bundle/parts.h"
#include "lib/perfdata/reader.h"
#include "lib/perfdata/writer.h"
#include "lib/symbolize/stamp.h"

#include <fcntl.h>

#define DEFAULT_NAME "perf.data"
#define RAW BUNDLE_RAW_SUFFIX

static char *join(struct span first, const char *second)
{
	char *joined;

	return asprintf(&joined, "%.*s%s", SPAN_ARGS(first), second) < 0 ? NULL : joined;
}

static struct span without_slashes(const char *path)
{
	struct span name = span_of(path);

	while (name.size > 1 && span_ends(name, "/"))
		name.size--;
	return name;
}

static struct span without_raw(const char *path)
{
	struct span name = without_slashes(path);

	if (span_ends(name, RAW) && !span_ends(name, "/" RAW) && !span_is(name, RAW))
		name.size -= strlen(RAW);
	return name;
}

/* Whether a path is, or could become, something with a folder beside it. */
static bool is_stored(const char *path)
{
	struct span name = span_of(path);
	struct stat status;

	if (span_is(name, "-") || span_starts(name, "/dev/std") || span_starts(name, "/dev/fd/") ||
	    span_starts(name, "/proc/self/fd/"))
		return false;
	return stat(path, &status) != 0 || S_ISREG(status.st_mode) || S_ISDIR(status.st_mode);
}

static bool name_output(struct destination *destination, const struct options *options)
{
	const char *input = is_stored(options->input) ? options->input : NULL, *output;

	destination->path = join(options->output ? without_slashes(options->output)
				 : input	 ? without_raw(input)
						 : span_of(DEFAULT_NAME),
				 "");
	if (!destination->path)
		return false;
	destination->is_stream = !is_stored(destination->path);
	output = !destination->is_stream ? destination->path : input ? input : DEFAULT_NAME;
	destination->folder_of = output;
	destination->input_folder_of = input ? input : output;
	destination->shares_folder =
		span_equal(without_raw(output), without_raw(input ? input : output));
	return true;
}

/* Only a file that the user named, or an earlier result of this very input, may be lost. */
static bool may_replace(const char *path, const struct options *options)
{
	return options->output || (is_stored(options->input) && stamp_is_in_file(path));
}

static bool plan_keeping(struct destination *destination, const struct options *options,
			 struct error *err)
{
	struct stat old;

	if (stat(destination->path, &old) != 0)
		return true;
	if (span_ends(span_of(destination->path), RAW)) {
		error_set(err, "%s: will not replace a kept original", destination->path);
		return error_hint(err, "name another file with -o");
	}
	destination->in_place = file_is_same(&destination->input, &old);
	if (!destination->in_place && may_replace(destination->path, options))
		return true;
	destination->replaces_folder = S_ISDIR(old.st_mode);
	destination->original =
		join(span_of(destination->path), destination->in_place ? RAW : ".old");
	return destination->original || error_nomem(err);
}

bool destination_plan(struct destination *destination, const struct options *options,
		      struct error *err)
{
	*destination = (struct destination){ .fd = -1 };
	if (file_is_standard(options->input))
		fstat(STDIN_FILENO, &destination->input);
	else
		stat(options->input, &destination->input);
	if (!name_output(destination, options))
		return error_errno(err, "cannot name the output");
	vec_for_each(map, &options->maps)
		if (!output_spares_input(destination->path, map->path, err))
			return false;
	if (!destination->is_stream)
		return plan_keeping(destination, options, err);
	if (strcmp(destination->path, "-") == 0 && isatty(STDOUT_FILENO)) {
		error_set(err, "will not write a recording to a terminal");
		return error_hint(err, "pipe it into: perf report -i -");
	}
	return output_spares_input(destination->path, options->input, err);
}

void destination_spare_older(struct destination *destination, bool loses_some)
{
	if (destination->original && (!loses_some || access(destination->original, F_OK) == 0)) {
		free(destination->original);
		destination->original = NULL;
	}
}

/* A file that is replaced keeps its owner. That may be a stranger who made it, to get the result.
 */
static bool keep_from_strangers(const struct destination *destination)
{
	struct stat file;

	return fstat(destination->fd, &file) == 0 &&
	       (file.st_uid == geteuid() || file.st_uid == destination->input.st_uid ||
		(fchown(destination->fd, geteuid(), getegid()) == 0 &&
		 fchmod(destination->fd, 0600) == 0));
}

bool destination_open(struct destination *destination, struct error *err)
{
	if (destination->replaces_folder) {
		char suffix[32];

		snprintf(suffix, sizeof(suffix), ".%d.new", getpid());
		destination->staging = join(span_of(destination->path), suffix);
		if (!destination->staging)
			return error_nomem(err);
	}
	/* Like perf's own, it may hold secrets. */
	if (!output_open(&destination->output, destination->staging ?: destination->path, 0600,
			 err))
		return false;
	if (destination->is_stream) {
		destination->fd = scratch_open(err);
		return destination->fd >= 0;
	}
	destination->fd = fcntl(fileno(destination->output.file), F_DUPFD_CLOEXEC, 0);
	return keep_from_strangers(destination) ||
	       error_errno(err, "cannot write %s", destination->path);
}

static bool copy_records(struct perf_reader *reader, struct perf_writer *writer, struct error *err)
{
	struct perf_record record;
	enum perf_read result;

	while ((result = perf_reader_next(reader, &record, err)) == PERF_READ_RECORD)
		if (!perf_writer_put(writer, record.data, record.size, err))
			return false;
	return result == PERF_READ_END && perf_writer_finish(writer, err);
}

/* perf reads a symbol file once, so a pipe cannot start until all of them are whole. */
static bool send_as_pipe(struct destination *destination, uint32_t attr_size, struct error *err)
{
	CLEANUP(perf_meta_deinit) struct perf_meta meta = { 0 };
	struct perf_reader *reader = perf_reader_open_fd(destination->fd, "the scratch file", err);
	struct perf_writer *writer = NULL;
	bool sent;

	if (reader && perf_meta_copy(&meta, perf_reader_meta(reader), err)) {
		/* In a pipe, perf takes only attrs of the very size that it wrote. */
		vec_for_each(event, &meta.events)
			(*event)->attr.size = attr_size;
		writer = perf_writer_new(fileno(destination->output.file), destination->output.name,
					 PERF_FORM_PIPE, &meta, err);
	}
	sent = writer && copy_records(reader, writer, err);
	perf_writer_free(writer);
	perf_reader_close(reader);
	return sent;
}

/* The kept original of an earlier recording: a file, or a --threads folder. */
static bool remove_recording(const char *path)
{
	AUTO_CLOSE int folder = -1;
	char name[32] = "data";

	if (unlink(path) == 0 || errno == ENOENT)
		return true;
	folder = open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (folder < 0)
		return false;
	for (unsigned int part = 0; unlinkat(folder, name, 0) == 0; part++)
		snprintf(name, sizeof(name), "data.%u", part);
	return rmdir(path) == 0;
}

/* With a second link, the old name stays good until the new file takes it. */
static bool keep_original(const struct destination *destination, struct error *err)
{
	AUTO_FREE char *real = realpath(destination->path, NULL);
	struct stat old;

	if (real && stat(real, &old) == 0 && remove_recording(destination->original) &&
	    (link(real, destination->original) == 0 || rename(real, destination->original) == 0)) {
		/* Root may be resolving for someone else. */
		if (fchown(destination->fd, old.st_uid, old.st_gid) == 0 || errno == EPERM ||
		    errno == EINVAL)
			return true;
	}
	return error_errno(err, "cannot keep the original as %s", destination->original);
}

bool destination_commit(struct destination *destination, const struct perf_meta *input,
			struct error *err)
{
	if (destination->is_stream &&
	    !send_as_pipe(destination, input->events.items[0]->attr.size, err))
		return false;
	if (destination->original && !keep_original(destination, err))
		return false;
	if (!output_commit(&destination->output, err))
		return false;
	if (destination->staging && rename(destination->staging, destination->path) != 0)
		return error_errno(err, "cannot rename %s", destination->staging);
	return true;
}

void destination_deinit(struct destination *destination)
{
	if (!destination->path)
		return;
	close_pointee(&destination->fd);
	output_deinit(&destination->output);
	free(destination->path);
	free(destination->original);
	free(destination->staging);
}
