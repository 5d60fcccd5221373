#include "lib/bundle/parts.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#define BUILD_ID_DIGITS 40

static PRINTF_LIKE(1, 2) struct bundle_part spell(const char *format, ...)
{
	struct bundle_part part;
	va_list args;

	va_start(args, format);
	if (vsnprintf(part.path, sizeof(part.path), format, args) >= (int)sizeof(part.path))
		part.path[0] = '\0';
	va_end(args);
	return part;
}

struct bundle_part bundle_symbols(const char *build_id, const char *name)
{
	return spell("%s/%s", build_id, name);
}

static size_t count_hex_digits(const char *text)
{
	return strspn(text, "0123456789abcdef");
}

bool bundle_is_build_id(const char *name)
{
	return count_hex_digits(name) == BUILD_ID_DIGITS && !name[BUILD_ID_DIGITS];
}

bool bundle_symbols_of_path(const char *path, struct bundle_part *part)
{
	while ((path = strstr(path, BUNDLE_SUFFIX "/"))) {
		path += strlen(BUNDLE_SUFFIX "/");
		if (count_hex_digits(path) == BUILD_ID_DIGITS &&
		    strrchr(path, '/') == path + BUILD_ID_DIGITS) {
			*part = spell("%s", path);
			return true;
		}
	}
	return false;
}

struct bundle_part bundle_journal(const char *name)
{
	return spell("journals/%s", name);
}

struct bundle_part bundle_map(pid_t pid)
{
	return spell("maps/%d.map", pid);
}

struct bundle_part bundle_script(uint64_t id, const char *suffix)
{
	return spell("maps/%016" PRIx64 "%s", id, suffix);
}

struct bundle_part bundle_binary(pid_t pid, const char *path)
{
	return spell("binaries/%d%s", pid, path);
}

bool bundle_binary_of_path(const char *path, struct bundle_part *part)
{
	path = strstr(path, BUNDLE_SUFFIX "/binaries/");
	if (path)
		*part = spell("%s", path + strlen(BUNDLE_SUFFIX "/"));
	return path != NULL;
}

struct bundle_part bundle_binaries(void)
{
	return spell("binaries/");
}

struct bundle_part bundle_stacks(const char *walker)
{
	return spell("%s-stacks", walker);
}

struct bundle_part bundle_window_mark(void)
{
	return spell("window");
}

struct bundle_part bundle_pieces_mark(void)
{
	return spell("pieces");
}

struct bundle_part bundle_scratch(const char *name)
{
	return spell("scratch/%s", name);
}
