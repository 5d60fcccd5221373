/*
 * A file of walked stacks, one for each of perf's samples, which a follower writes and the
 * symbolizer pairs with the recording. The frames, and all other kinds of record, are the runtime's
 * own; here are the container and the pairing. perfmap-formats(5) has the bytes.
 */
#ifndef PERFMAP_FOLLOW_STACKFILE_H
#define PERFMAP_FOLLOW_STACKFILE_H

#include "lib/base/cursor.h"
#include "lib/base/text.h"
#include "lib/base/vec.h"

/* Other numbers are free for the runtime. */
enum stackfile_record_type {
	STACKFILE_STACK = 2, /* a struct stackfile_head, and then the frames */
	STACKFILE_END = 3,
};

struct stackfile_head {
	uint64_t begin; /* of the walk; perf stamps its sample just before that, or just after */
	uint64_t end;
	uint64_t ip;
	uint64_t sp;
	uint32_t pid;
	uint32_t tid;
};

/* These add to a buffer, which the caller writes out. `magic` has eight letters. */
void stackfile_add_header(struct text *out, const char *magic, uint32_t version);
/* Begins a record. The caller then adds exactly `size` bytes. */
void stackfile_add_record(struct text *out, uint32_t type, size_t size);
/* `dropped` stacks found no room on their way from the kernel. */
void stackfile_add_end(struct text *out, uint64_t dropped);

static inline void stackfile_add_bytes(struct text *out, const void *data, size_t size)
{
	text_add(out, (struct span){ data, size });
}

struct stackfile_format {
	const char *magic;
	uint32_t version;
	const char *language; /* for messages */
	/* Gets each record but the end, in order, and checks it. A stack comes without its head. */
	bool (*visit)(void *context, uint32_t type, struct cursor *body, struct error *err);
};

/* Every stack before this offset ended no later than this time. */
struct stackfile_mark {
	uint64_t time;
	size_t offset;
};

struct stackfile {
	void *mapping; /* of the whole file, if we made one */
	size_t mapped;
	uint32_t finds;
	struct span file; /* as far as its records are sound */
	VEC(struct stackfile_mark) marks;
	uint64_t stacks;
	uint64_t dropped;
	bool finished;	     /* its writer closed it */
	struct error damage; /* why the rest is not used, if its text is not empty */
};

/* What a sample says of itself. `ip` and `sp` are of user mode, and 0 if it lacks them. */
struct stackfile_query {
	uint64_t time;
	uint64_t ip;
	uint64_t sp;
	uint32_t tid;
	bool follows_walk; /* as a tracepoint's sample does; a counter's may come before or after */
};

/* Fails for another kind of file or version. A damaged file gives the records before the damage. */
bool stackfile_init(struct stackfile *reader, struct span file,
		    const struct stackfile_format *format, void *context, struct error *err);
/* The same for a regular file, whose descriptor stays the caller's. */
bool stackfile_open(struct stackfile *reader, int fd, const struct stackfile_format *format,
		    void *context, struct error *err);
/* Also after a failure. Safe on all zeroes. */
void stackfile_deinit(struct stackfile *reader);

/* `frames` is the rest of the stack's record, and cursor_offset() its place in the file. */
bool stackfile_find(struct stackfile *reader, const struct stackfile_query *query,
		    struct stackfile_head *head, struct cursor *frames);

#endif
