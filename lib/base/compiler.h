/* Small macros that every file may want, and scope cleanup, so that early returns are safe. */
#ifndef PERFMAP_BASE_COMPILER_H
#define PERFMAP_BASE_COMPILER_H

#include <dirent.h>
#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h> /* MIN and MAX */
#include <unistd.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(position, first) __attribute__((format(printf, position, first)))
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

#define CACHE_LINE 64
#define KIB ((uint64_t)1 << 10)
#define MIB ((uint64_t)1 << 20)
#define GIB ((uint64_t)1 << 30)

/* -1, 0 or 1, for qsort(), without the overflow of a subtraction. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* `CLEANUP(text_deinit) struct text name = { 0 };` calls text_deinit(&name) at the scope's end. */
#define CLEANUP(function) __attribute__((cleanup(function)))
#define AUTO_FREE CLEANUP(free_pointee)
#define AUTO_CLOSE CLEANUP(close_pointee)
#define AUTO_FCLOSE CLEANUP(fclose_pointee)
#define AUTO_CLOSEDIR CLEANUP(closedir_pointee)

static inline void free_pointee(void *pointer)
{
	free(*(void **)pointer);
}

/* Keeps errno, which the caller may be about to report. Leaves -1 behind. */
static inline void close_pointee(int *fd)
{
	int saved = errno;

	if (*fd >= 0)
		close(*fd);
	*fd = -1;
	errno = saved;
}

static inline void fclose_pointee(FILE **file)
{
	if (*file)
		fclose(*file);
}

static inline void closedir_pointee(DIR **dir)
{
	if (*dir)
		closedir(*dir);
}

/* Moves a descriptor out of an AUTO_CLOSE variable. */
static inline int take_fd(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}

#endif
