/* A file or a pipe, read once from front to back through a sliding window. */
#ifndef PERFMAP_BASE_INPUT_H
#define PERFMAP_BASE_INPUT_H

#include "lib/base/cursor.h"

#define INPUT_LINE_LIMIT (64 * MIB)

struct input {
	const char *name;     /* for messages; "standard input" for "-" */
	struct cursor window; /* read but not yet consumed: consume by moving it */
	bool at_end;	      /* nothing follows the window */
	uint64_t size;	      /* of a regular file, else 0 */
	uint64_t line;	      /* the number of the line that input_line() last gave */
	bool torn;	      /* that line had no newline */
	void (*on_read)(const struct input *in, void *context); /* for progress; may be NULL */
	void *context;
	int fd;
	uint8_t *buffer;
	size_t capacity;
};

/* NULL and "-" are stdin. Errors of all these functions name the input. */
bool input_open(struct input *in, const char *path, struct error *err);
/* Takes the descriptor over, also when it fails. */
bool input_adopt(struct input *in, int fd, const char *name, struct error *err);
/* Reads the caller's memory, which must outlive it. */
void input_from_memory(struct input *in, const void *data, size_t size, const char *name);
/* Safe on all zeroes. */
void input_close(struct input *in);

/* Reads until the window holds `size` bytes or the input ends. The window may move in memory. */
bool input_fill(struct input *in, size_t size, struct error *err);

/*
 * The next line of a text as people save it: without its LF, CRLF or CR, and without a byte-order
 * mark. At the end `line->data` is NULL. UTF-16 and compressed files are refused by name.
 */
bool input_line(struct input *in, struct span *line, struct error *err);

#endif
