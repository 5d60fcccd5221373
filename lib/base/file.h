/* What read(2) and its kin leave to the caller. These fail with errno set. */
#ifndef PERFMAP_BASE_FILE_H
#define PERFMAP_BASE_FILE_H

#include "lib/base/text.h"

#include <sys/stat.h>

bool file_write_all(int fd, const void *data, size_t size);

/* Adds the rest of the file to `out`. EFBIG past `limit` bytes. */
bool file_read_all(int fd, size_t limit, struct text *out);

/* Replaces `out` with a file of /proc, /sys or the like. `dir` may be AT_FDCWD. */
bool file_read_at(int dir, const char *path, struct text *out);

/* Copies from the current offsets to the end of `from`. */
bool file_copy(int from, int to);

/* opendir() below `dir`, and not through a link. */
DIR *file_list_folder(int dir, const char *name);

/* Makes a folder and any missing ones above it. */
bool file_make_folders(const char *path, mode_t mode);

/*
 * Opens the file behind a descriptor again, usually an O_PATH one that the caller has inspected:
 * opening a device or a FIFO for real could block, or worse.
 */
int file_reopen(int fd, int flags);

/* Opens for reading only a regular file with a size, which those of /proc lack. Else -1. */
int file_open_regular(const char *path);

/* Whether anyone has it open for writing; `fd` must be read-only. False if that is hidden. */
bool file_has_writer(int fd);

/* Lets this process open as many files as its hard limit allows. */
void file_raise_limit(void);

/* NULL and "-" stand for stdin or stdout. */
static inline bool file_is_standard(const char *path)
{
	return !path || strcmp(path, "-") == 0;
}

static inline bool file_is_same(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

#endif
