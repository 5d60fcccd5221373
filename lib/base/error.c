#include "lib/base/error.h"

#include <stdarg.h>
#include <string.h>

/* Writes "HEAD: TAIL". A long head, which is usually a path, gives way to the cause. */
static void join(struct error *err, const char *head, const char *tail)
{
	char joined[sizeof(err->text)];
	int tail_size = (int)strnlen(tail, sizeof(joined) * 3 / 4);
	int head_size = (int)sizeof(joined) - tail_size - (int)sizeof(": ");

	if (snprintf(joined, sizeof(joined), "%.*s: %.*s", head_size, head, tail_size, tail) > 0)
		memcpy(err->text, joined, strlen(joined) + 1);
}

struct error *error_format(struct error *err, int code, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(err->text, sizeof(err->text), format, args);
	va_end(args);
	err->code = code;
	err->hint[0] = '\0';
	return err;
}

struct error *error_format_errno(struct error *err, const char *format, ...)
{
	va_list args;

	err->code = errno;
	va_start(args, format);
	vsnprintf(err->text, sizeof(err->text), format, args);
	va_end(args);
	join(err, err->text, strerror(err->code));
	err->hint[0] = '\0';
	return err;
}

struct error *error_format_prefix(struct error *err, const char *format, ...)
{
	char head[sizeof(err->text)];
	va_list args;

	va_start(args, format);
	vsnprintf(head, sizeof(head), format, args);
	va_end(args);
	join(err, head, err->text);
	return err;
}

struct error *error_format_hint(struct error *err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(err->hint, sizeof(err->hint), format, args);
	va_end(args);
	return err;
}
