#include "lib/base/input.h"

#include "lib/base/file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#define WINDOW_SIZE (256 * KIB)

bool input_adopt(struct input *in, int fd, const char *name, struct error *err)
{
	struct stat status;

	*in = (struct input){ .name = name, .fd = fd, .capacity = WINDOW_SIZE };
	in->buffer = malloc(in->capacity);
	if (!in->buffer) {
		close(fd);
		return error_nomem(err);
	}
	in->window = cursor_over(in->buffer, 0, 0);
	if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
		in->size = (uint64_t)status.st_size;
	return true;
}

bool input_open(struct input *in, const char *path, struct error *err)
{
	bool is_stdin = file_is_standard(path);
	const char *name = is_stdin ? "standard input" : path;
	int fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
			  : open(path, O_RDONLY | O_CLOEXEC);

	*in = (struct input){ .name = name };
	if (fd < 0)
		return error_errno(err, "%s", name);
	return input_adopt(in, fd, name, err);
}

void input_from_memory(struct input *in, const void *data, size_t size, const char *name)
{
	*in = (struct input){
		.name = name,
		.window = cursor_over(data, size, 0),
		.at_end = true,
		.size = size,
		.fd = -1,
	};
}

void input_close(struct input *in)
{
	if (in->buffer)
		close(in->fd);
	free(in->buffer);
	in->buffer = NULL;
}

/* Grows only as bytes really arrive, so that a damaged length field cannot claim much memory. */
static bool make_room(struct input *in, struct error *err)
{
	size_t left = cursor_left(&in->window);
	uint8_t *buffer = in->buffer;

	if (in->window.at != buffer)
		memmove(buffer, in->window.at, left);
	if (left == in->capacity) {
		buffer = realloc(in->buffer, in->capacity * 2);
		if (!buffer)
			return error_code(err, ENOMEM, "%s: out of memory", in->name);
		in->buffer = buffer;
		in->capacity *= 2;
	}
	in->window.at = buffer;
	in->window.end = buffer + left;
	return true;
}

bool input_fill(struct input *in, size_t size, struct error *err)
{
	while (cursor_left(&in->window) < size && !in->at_end) {
		size_t left = cursor_left(&in->window);
		ssize_t got;

		if (!make_room(in, err))
			return false;
		got = TEMP_FAILURE_RETRY(read(in->fd, in->buffer + left, in->capacity - left));
		if (got < 0)
			return error_errno(err, "%s", in->name);
		in->window.end += got;
		in->window.end_offset += (uint64_t)got;
		in->at_end = got == 0;
		if (in->on_read)
			in->on_read(in, in->context);
	}
	return true;
}

static struct span window_span(const struct input *in)
{
	return (struct span){ (const char *)in->window.at, cursor_left(&in->window) };
}

static bool check_encoding(struct input *in, struct error *err)
{
	static const struct {
		const char *magic, *what, *command;
	} foreign[] = {
		{ "\xff\xfe", "UTF-16 text", "iconv -f UTF-16 -t UTF-8" },
		{ "\xfe\xff", "UTF-16 text", "iconv -f UTF-16 -t UTF-8" },
		{ "\x1f\x8b", "compressed with gzip", "gzip -dc" },
		{ "\xfd\x37zXZ", "compressed with xz", "xz -dc" },
		{ "\x28\xb5\x2f\xfd", "compressed with zstd", "zstd -dc" },
	};

	if (!input_fill(in, 8, err))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(foreign); i++) {
		if (span_starts(window_span(in), foreign[i].magic)) {
			error_set(err, "%s: this is %s", in->name, foreign[i].what);
			return error_hint(err, "pass it through: %s", foreign[i].command);
		}
	}
	return true;
}

/* Leaves the line's size in `*size`, and the window long enough to see all of a CRLF. */
static bool find_line_end(struct input *in, size_t *size, struct error *err)
{
	const size_t stride = 4096; /* keeps a file that has only CRs linear */

	for (*size = 0; *size <= INPUT_LINE_LIMIT; *size += stride) {
		const uint8_t *from, *lf, *cr;
		size_t length;

		if (!input_fill(in, *size + stride + 1, err))
			return false;
		from = in->window.at + *size;
		length = MIN(stride, cursor_left(&in->window) - *size);
		lf = length ? memchr(from, '\n', length) : NULL;
		cr = length ? memchr(from, '\r', lf ? (size_t)(lf - from) : length) : NULL;
		if (cr || lf || length < stride) {
			*size += cr ? (size_t)(cr - from) : lf ? (size_t)(lf - from) : length;
			return true;
		}
	}
	return error_set(err, "%s:%" PRIu64 ": a line of over %" PRIu64 " MiB", in->name,
			 in->line + 1, INPUT_LINE_LIMIT / MIB);
}

bool input_line(struct input *in, struct span *line, struct error *err)
{
	struct span rest;
	size_t size;

	*line = (struct span){ 0 };
	if ((!in->line && !check_encoding(in, err)) || !find_line_end(in, &size, err))
		return false;
	rest = window_span(in);
	if (!rest.size)
		return true;
	*line = (struct span){ rest.data, size };
	span_advance(&rest, size);
	in->torn = !span_skip(&rest, "\r\n") && !span_skip(&rest, "\n") && !span_skip(&rest, "\r");
	in->window.at = (const uint8_t *)rest.data;
	in->line++;
	/* Files joined by cat have their marks in the middle. */
	span_skip(line, "\xef\xbb\xbf");
	return true;
}
