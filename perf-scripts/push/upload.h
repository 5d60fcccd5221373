/* One request to Pyroscope's /ingest: the line of its query string, then the file as it is. */
#ifndef PERFMAP_PUSH_UPLOAD_H
#define PERFMAP_PUSH_UPLOAD_H

#include "lib/base/error.h"
#include "lib/base/text.h"

/* Of a file, and of what it unpacks to. By default Pyroscope takes 4 MiB. */
#define UPLOAD_SIZE_MAX (64 * MIB)

/* All zeroes is an empty one. */
struct upload {
	struct text bytes;
	uint64_t start; /* in nanoseconds by the wall clock */
};

/* Checks that the file is a pprof profile, and takes its times. "-" is standard input. */
bool upload_make(struct upload *upload, const char *path, const char *name,
		 const struct text *labels, struct error *err);

static inline void upload_deinit(struct upload *upload)
{
	text_deinit(&upload->bytes);
}

#endif
