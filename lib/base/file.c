#include "lib/base/file.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>

#define CHUNK_SIZE (64 * KIB)

bool file_write_all(int fd, const void *data, size_t size)
{
	struct span left = { data, size };

	while (left.size) {
		ssize_t written = TEMP_FAILURE_RETRY(write(fd, left.data, left.size));

		if (written < 0)
			return false;
		span_advance(&left, (size_t)written);
	}
	return true;
}

bool file_read_all(int fd, size_t limit, struct text *out)
{
	char chunk[CHUNK_SIZE];
	ssize_t got;

	while ((got = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof(chunk)))) > 0) {
		if ((size_t)got > limit) {
			errno = EFBIG;
			return false;
		}
		limit -= (size_t)got;
		text_add(out, (struct span){ chunk, (size_t)got });
		if (out->failed)
			return false;
	}
	return got == 0;
}

bool file_read_at(int dir, const char *path, struct text *out)
{
	AUTO_CLOSE int fd = openat(dir, path, O_RDONLY | O_CLOEXEC);

	text_truncate(out, 0);
	return fd >= 0 && file_read_all(fd, 256 * MIB, out);
}

bool file_copy(int from, int to)
{
	char chunk[CHUNK_SIZE];
	ssize_t got;

	while ((got = TEMP_FAILURE_RETRY(read(from, chunk, sizeof(chunk)))) > 0)
		if (!file_write_all(to, chunk, (size_t)got))
			return false;
	return got == 0;
}

DIR *file_list_folder(int dir, const char *name)
{
	AUTO_CLOSE int fd = openat(dir, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	DIR *folder = fd < 0 ? NULL : fdopendir(fd);

	if (folder)
		take_fd(&fd);
	return folder;
}

bool file_make_folders(const char *path, mode_t mode)
{
	AUTO_FREE char *copy = strdup(path);

	if (!copy)
		return false;
	for (char *slash = copy; *slash && (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		if (mkdir(copy, mode) != 0 && errno != EEXIST)
			return false;
		*slash = '/';
	}
	return mkdir(path, mode) == 0 || errno == EEXIST;
}

int file_reopen(int fd, int flags)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return open(path, flags | O_CLOEXEC | O_NOCTTY);
}

/* The kernel grants a read lease only on a file that nobody has open for writing. */
bool file_has_writer(int fd)
{
	/* A writer that arrives meanwhile has the kernel signal us: SIGURG does no harm. */
	if (fcntl(fd, F_SETSIG, SIGURG) != 0)
		return false;
	if (fcntl(fd, F_SETLEASE, F_RDLCK) != 0)
		return errno == EAGAIN;
	fcntl(fd, F_SETLEASE, F_UNLCK);
	return false;
}

void file_raise_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

int file_open_regular(const char *path)
{
	AUTO_CLOSE int found = open(path, O_PATH | O_CLOEXEC);
	struct stat file;

	if (found < 0 || fstat(found, &file) != 0)
		return -1;
	errno = EINVAL;
	return S_ISREG(file.st_mode) && file.st_size ? file_reopen(found, O_RDONLY) : -1;
}
