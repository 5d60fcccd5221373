#include "lib/base/output.h"

#include "lib/base/clock.h"
#include "lib/base/file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>

static char *folder_of(const char *path)
{
	AUTO_FREE char *copy = strdup(path);

	return copy ? strdup(dirname(copy)) : NULL;
}

static bool choose_temporary(struct output *out)
{
	AUTO_FREE char *folder = folder_of(out->path);

	if (folder && asprintf(&out->temporary, "%s/.perfmap-%d-%" PRIx64, folder, getpid(),
			       monotonic_ns()) >= 0)
		return true;
	out->temporary = NULL;
	return false;
}

static int create_unnamed(struct output *out, mode_t mode)
{
	AUTO_FREE char *folder = folder_of(out->path);

	/* Only /proc lets an ordinary user give the file a name later. */
	if (folder && access("/proc/self/fd", F_OK) == 0) {
		int fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, mode);

		if (fd >= 0)
			return fd;
	}
	if (!choose_temporary(out))
		return -1;
	return open(out->temporary, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode);
}

static int create_replacement(struct output *out, const struct stat *old)
{
	int fd;

	if (!out->path || faccessat(AT_FDCWD, out->path, W_OK, AT_EACCESS) != 0)
		return -1;
	fd = create_unnamed(out, 0600);
	if (fd < 0)
		return -1;
	fchmod(fd, old->st_mode & 0777);
	/* What root rewrites stays its owner's. Anyone else is refused, and keeps the file. */
	(void)!fchown(fd, old->st_uid, old->st_gid);
	return fd;
}

/* /dev/stdout and its like may lead to a regular file that the shell has opened for appending. */
static bool names_a_descriptor(const char *path)
{
	struct span name = span_of(path);

	return span_is(name, "/dev/stdout") || span_is(name, "/dev/stderr") ||
	       span_starts(name, "/dev/fd/") || span_starts(name, "/proc/self/fd/");
}

/* Only a link that was checked is followed, not one that has taken the file's place since. */
static int open_destination(struct output *out, const char *path, bool is_link, mode_t mode)
{
	struct stat old;

	if (file_is_standard(path))
		return fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	if (fstatat(AT_FDCWD, path, &old, is_link ? 0 : AT_SYMLINK_NOFOLLOW) != 0) {
		out->path = errno == ENOENT && *path ? strdup(path) : NULL;
		return out->path ? create_unnamed(out, mode) : -1;
	}
	if (!S_ISREG(old.st_mode) || names_a_descriptor(path))
		return open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY |
					  (is_link ? 0 : O_NOFOLLOW));
	out->path = is_link ? realpath(path, NULL) : strdup(path);
	return create_replacement(out, &old);
}

static bool is_live_map(const char *path)
{
	AUTO_FREE char *real = realpath(path, NULL);
	struct span name = span_of(real ? strrchr(real, '/') + 1 : "");
	AUTO_CLOSE int fd = -1;
	struct stat file;

	if (span_starts(name, "perf-") && span_ends(name, ".map") && stat(real, &file) == 0 &&
	    S_ISREG(file.st_mode))
		fd = open(real, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	return fd >= 0 && file_has_writer(fd);
}

static bool may_replace(const char *path, bool *is_link, struct error *err)
{
	struct stat link;

	if (lstat(path, &link) != 0)
		return true;
	*is_link = S_ISLNK(link.st_mode);
	if (*is_link && link.st_uid != 0 && link.st_uid != geteuid())
		return error_set(err, "%s: will not write through another user's symbolic link",
				 path);
	if (!is_live_map(path))
		return true;
	error_set(err, "%s: a process is writing this map, and would be cut off from it", path);
	return error_hint(err, "add to it instead: perfmap-merge --pid PID");
}

bool output_open(struct output *out, const char *path, mode_t mode, struct error *err)
{
	AUTO_CLOSE int fd = -1;
	bool is_link = false;

	*out = (struct output){ .name = file_is_standard(path) ? "standard output" : path };
	if (!file_is_standard(path) && !may_replace(path, &is_link, err))
		return false;
	fd = open_destination(out, path, is_link, mode);
	out->file = fd < 0 ? NULL : fdopen(fd, "w");
	if (!out->file) {
		error_errno(err, "cannot write %s", out->name);
		output_deinit(out);
		return false;
	}
	take_fd(&fd);
	return true;
}

/* link(2) cannot replace a file, so a replacement passes through a temporary name. */
static bool publish(struct output *out)
{
	char self[32];

	if (!out->temporary) {
		snprintf(self, sizeof(self), "/proc/self/fd/%d", fileno(out->file));
		if (linkat(AT_FDCWD, self, AT_FDCWD, out->path, AT_SYMLINK_FOLLOW) == 0)
			return true;
		if (errno != EEXIST || !choose_temporary(out) ||
		    linkat(AT_FDCWD, self, AT_FDCWD, out->temporary, AT_SYMLINK_FOLLOW) != 0)
			return false;
	}
	if (rename(out->temporary, out->path) != 0)
		return false;
	free(out->temporary);
	out->temporary = NULL;
	return true;
}

/* Stdio forgets why an earlier write failed; writing one more byte finds out again. */
static bool flush(FILE *file)
{
	if (!ferror(file))
		return fflush(file) == 0;
	if (fputc('\n', file) != EOF && fflush(file) == 0)
		errno = EIO;
	return false;
}

bool output_commit(struct output *out, struct error *err)
{
	if (!flush(out->file) || (out->path && !publish(out)))
		return error_errno(err, "cannot write %s", out->name);
	return true;
}

bool output_save(const char *path, const struct text *text, struct error *err)
{
	CLEANUP(output_deinit) struct output out = { 0 };

	if (text->failed)
		return error_nomem(err);
	if (!output_open(&out, path, 0666, err))
		return false;
	if (!file_write_all(fileno(out.file), text->data, text->size))
		return error_errno(err, "cannot write %s", out.name);
	return output_commit(&out, err);
}

void output_deinit(struct output *out)
{
	if (out->file)
		fclose(out->file);
	if (out->temporary)
		unlink(out->temporary);
	free(out->temporary);
	free(out->path);
	*out = (struct output){ .name = out->name };
}

bool output_spares_input(const char *path, const char *input, struct error *err)
{
	struct stat to, from;

	if ((file_is_standard(path) ? fstat(STDOUT_FILENO, &to) : stat(path, &to)) != 0 ||
	    (file_is_standard(input) ? fstat(STDIN_FILENO, &from) : stat(input, &from)) != 0 ||
	    !S_ISREG(to.st_mode) || !file_is_same(&to, &from))
		return true;
	error_set(err, "%s: the output is the input, which would be lost",
		  file_is_standard(path) ? "standard output" : path);
	return error_hint(err, "name another file with -o");
}
