/*
 * Reading a file at a path that a process chose, inside that process's root. Only regular files are
 * opened: a device or a FIFO could block, or worse. Errors name the path.
 */
#ifndef PERFMAP_PROC_ROOTFILE_H
#define PERFMAP_PROC_ROOTFILE_H

#include "lib/base/error.h"
#include "lib/base/text.h"

#include <sys/stat.h>

struct rootfile {
	const char *path; /* NULL if this holds nothing */
	int fd;		  /* O_PATH */
	struct stat info;
};

bool rootfile_find(struct rootfile *file, int root, const char *path, struct error *err);
/* Safe on all zeroes, and after a failure. */
void rootfile_deinit(struct rootfile *file);

/* Adds the content, of at most `limit` bytes, to `out`. */
bool rootfile_read(const struct rootfile *file, uint64_t limit, struct text *out,
		   struct error *err);

#endif
