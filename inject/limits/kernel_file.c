#include "inject/limits/kernel_file.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Takes the whole lines off the front of `rest`. */
static bool take_lines(struct span *rest, bool (*take)(void *, struct span), void *context)
{
	while (memchr(rest->data, '\n', rest->size))
		if (!take(context, span_cut(rest, '\n')))
			return false;
	return true;
}

bool kernel_file_lines(int folder, const char *path, bool (*take)(void *context, struct span line),
		       void *context)
{
	char buffer[8 * KIB];
	struct span rest = { buffer, 0 };
	long fd = syscall(SYS_openat, folder, path, O_RDONLY | O_CLOEXEC, 0), count;

	if (fd < 0)
		return false;
	do {
		/* No line that we want fills the buffer. A long list of groups may. */
		rest.size %= sizeof(buffer);
		rest.data = memmove(buffer, rest.data, rest.size);
		count = syscall(SYS_read, fd, buffer + rest.size, sizeof(buffer) - rest.size);
		rest.size += (size_t)MAX(count, 0);
	} while (count > 0 && take_lines(&rest, take, context));
	if (!count && rest.size)
		take(context, rest);
	syscall(SYS_close, fd);
	return count >= 0;
}

static bool add_line(void *out, struct span line)
{
	text_add(out, line);
	text_add(out, span_of("\n"));
	return true;
}

bool kernel_file_read(int folder, const char *path, struct text *out)
{
	return kernel_file_lines(folder, path, add_line, out) && !out->failed;
}

struct search {
	const char *key;
	uint64_t number;
};

static bool take_number(void *context, struct span line)
{
	struct search *search = context;
	uint64_t number;

	if (!span_skip(&line, search->key))
		return true;
	if (*search->key && !span_starts(line, " ") && !span_starts(line, "\t"))
		return true;
	if (span_to_u64(span_word(&line), &number))
		search->number = number;
	return false;
}

uint64_t kernel_file_number(int folder, const char *path, const char *key, uint64_t otherwise)
{
	struct search search = { key, otherwise };

	kernel_file_lines(folder, path, take_number, &search);
	return search.number;
}
