#include "lib/follow/log.h"

#include "lib/base/file.h"

#include <fcntl.h>
#include <sys/file.h>

bool log_adopt(struct log *log, int fd, const char *name, struct error *err)
{
	AUTO_CLOSE int owned = fd;
	struct stat status;

	if (fstat(fd, &status) != 0)
		return error_errno(err, "%s", name);
	if (S_ISREG(status.st_mode) && flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
		return error_code(err, EBUSY, "%s: another %s is writing it", name,
				  program_invocation_short_name);
	*log = (struct log){ .name = strdup(name),
			     .size = S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0 };
	if (!log->name)
		return error_nomem(err);
	log->fd = take_fd(&owned);
	log->is_open = true;
	return true;
}

bool log_open(struct log *log, const char *path, struct error *err)
{
	const bool is_stdout = strcmp(path, "-") == 0;
	const int fd =
		is_stdout ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
			  : open(path, O_RDWR | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0600);

	if (fd < 0)
		return error_errno(err, "cannot write %s", path);
	return log_adopt(log, fd, is_stdout ? "standard output" : path, err);
}

void log_close(struct log *log)
{
	if (log->is_open)
		close(log->fd);
	text_deinit(&log->pending);
	free(log->name);
	*log = (struct log){ 0 };
}

void log_remove(const struct log *log)
{
	struct stat opened, named;

	if (fstat(log->fd, &opened) == 0 && lstat(log->name, &named) == 0 &&
	    S_ISREG(named.st_mode) && file_is_same(&opened, &named))
		unlink(log->name);
}

bool log_empty(struct log *log, struct error *err)
{
	if (log->size && ftruncate(log->fd, 0) != 0)
		return error_errno(err, "cannot write %s", log->name);
	log->size = 0;
	return true;
}

bool log_flush(struct log *log, struct error *err)
{
	struct text *pending = &log->pending;

	if (!log->is_open)
		return true;
	if (!pending->failed && file_write_all(log->fd, pending->data, pending->size)) {
		log->size += pending->size;
		text_truncate(pending, 0);
		return true;
	}
	if (pending->failed)
		errno = ENOMEM;
	error_errno(err, "cannot write %s, which ends here", log->name);
	/* Where this fails too, as on a pipe, the reader skips the torn record. */
	if (ftruncate(log->fd, (off_t)log->size) != 0)
		errno = err->code;
	log_close(log);
	return false;
}
