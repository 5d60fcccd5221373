/* A file that grows while we run. It holds whole records only, even after the disk has filled. */
#ifndef PERFMAP_FOLLOW_LOG_H
#define PERFMAP_FOLLOW_LOG_H

#include "lib/base/error.h"
#include "lib/base/text.h"

/* All zeroes is one that is not open. */
struct log {
	struct text pending; /* add whole records here */
	char *name;
	uint64_t size;
	int fd;
	bool is_open;
};

/*
 * Takes the descriptor over, also when it fails, and appends to it. It fails if another process is
 * writing the file.
 */
bool log_adopt(struct log *log, int fd, const char *name, struct error *err);
/* Opens a path that the user gave; "-" is stdout. The caller decides whether to empty it. */
bool log_open(struct log *log, const char *path, struct error *err);
void log_close(struct log *log);

/* Only if the name still leads to this regular file. */
void log_remove(const struct log *log);
bool log_empty(struct log *log, struct error *err);
/* A failure closes it. */
bool log_flush(struct log *log, struct error *err);

#endif
