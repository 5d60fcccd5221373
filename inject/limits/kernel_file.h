/*
 * Text files of /proc and /sys. The agent uses this too, so it makes its system calls by number.
 * `folder` and `path` are as for openat().
 */
#ifndef PERFMAP_INJECT_LIMITS_KERNEL_FILE_H
#define PERFMAP_INJECT_LIMITS_KERNEL_FILE_H

#include "lib/base/text.h"

/*
 * Gives each line to `take` until that returns false. Returns false, with errno set, if the file
 * cannot be read. It allocates nothing.
 */
bool kernel_file_lines(int folder, const char *path, bool (*take)(void *context, struct span line),
		       void *context);

/* Adds the whole file. */
bool kernel_file_read(int folder, const char *path, struct text *out);

/* The number after `key` on the first line that starts with those words. `key` may be empty. */
uint64_t kernel_file_number(int folder, const char *path, const char *key, uint64_t otherwise);

#endif
