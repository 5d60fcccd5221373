/*
 * A function that can fail returns false and fills the caller's struct error. Callers add what only
 * they know (the file, the PID) in front, and main() prints the result once.
 */
#ifndef PERFMAP_BASE_ERROR_H
#define PERFMAP_BASE_ERROR_H

#include "lib/base/compiler.h"

struct error {
	int code;	 /* an errno value, or 0; ENODATA says that the input ended too soon */
	char text[1024]; /* the place and the cause */
	char hint[512];	 /* what fixes it, or "" */
};

/* Each of these evaluates to false, so that `return error_set(err, ...);` is a whole failure. */

#define error_set(err, ...) error_failed(error_format(err, 0, __VA_ARGS__))
/* The same, with a code for the caller to tell causes apart by. */
#define error_code(err, code, ...) error_failed(error_format(err, code, __VA_ARGS__))
/* "TEXT: No such file or directory", from errno. */
#define error_errno(err, ...) error_failed(error_format_errno(err, __VA_ARGS__))
#define error_nomem(err) error_code(err, ENOMEM, "out of memory")
/* Puts "TEXT: " before an error that is already set. */
#define error_prefix(err, ...) error_failed(error_format_prefix(err, __VA_ARGS__))
/* Adds the remedy to an error that is already set. */
#define error_hint(err, ...) error_failed(error_format_hint(err, __VA_ARGS__))

/* The macros' halves. Analysers do not follow variadic calls, but they do see this `false`. */
static inline bool error_failed(const struct error *err)
{
	(void)err;
	return false;
}

struct error *error_format(struct error *err, int code, const char *format, ...) PRINTF_LIKE(3, 4);
struct error *error_format_errno(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
struct error *error_format_prefix(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
struct error *error_format_hint(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
