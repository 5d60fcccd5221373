/*
 * The uploads that wait for one server and tenant, as a file each in a folder. An upload is put
 * there before it is sent, so that even SIGKILL loses none. The folder is locked, so that two runs
 * do not both send it.
 */
#ifndef PERFMAP_PUSH_SPOOL_H
#define PERFMAP_PUSH_SPOOL_H

#include "lib/base/vec.h"
#include "perf-scripts/push/upload.h"

/* The upload's start and a hash of it, so that names sort by time and a repeat has the same name.
 */
struct spool_name {
	char text[sizeof("18446744073709551615-0123456789abcdef.upload")];
};

/* All zeroes is a closed one. */
struct spool {
	struct text path;
	DIR *folder;
	VEC(struct spool_name) waiting; /* oldest first, from spool_list() */
};

/* `root` is NULL for the default. */
bool spool_open(struct spool *spool, const char *root, const char *url, const char *tenant,
		struct error *err);
void spool_deinit(struct spool *spool);

bool spool_add(struct spool *spool, const struct upload *upload, struct error *err);
/* Waits for any other run that is sending. */
bool spool_list(struct spool *spool, struct error *err);
bool spool_read(const struct spool *spool, const struct spool_name *name, struct text *out,
		struct error *err);
void spool_remove(const struct spool *spool, const struct spool_name *name);

/* Removes the oldest of `waiting` until the rest fit, and says how many it removed. */
size_t spool_trim(const struct spool *spool, uint64_t bytes);

#endif
