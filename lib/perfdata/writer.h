/* Writes a recording that stock perf reads, from another's records or from nothing. */
#ifndef PERFMAP_PERFDATA_WRITER_H
#define PERFMAP_PERFDATA_WRITER_H

#include "lib/perfdata/meta.h"

struct perf_writer;

/*
 * `fd` and `meta` stay the caller's, and must outlive the writer. The events must be complete.
 * A pipe's features are written now, a file's by perf_writer_finish(). `name` is for messages.
 * PERF_FORM_FILE needs an empty file that can seek.
 */
struct perf_writer *perf_writer_new(int fd, const char *name, enum perf_form form,
				    struct perf_meta *meta, struct error *err);
void perf_writer_free(struct perf_writer *writer);

const struct perf_meta *perf_writer_meta(const struct perf_writer *writer);

/* Appends whole records. */
bool perf_writer_put(struct perf_writer *writer, const void *data, size_t size, struct error *err);

/* Room for one record, to be built in place and then committed. NULL on failure. */
uint8_t *perf_writer_reserve(struct perf_writer *writer, struct error *err);
void perf_writer_commit(struct perf_writer *writer, size_t size);

/* Where the next record will lie. In a file, bytes before it can be changed afterwards. */
uint64_t perf_writer_position(const struct perf_writer *writer);
bool perf_writer_patch(struct perf_writer *writer, uint64_t position, const void *data, size_t size,
		       struct error *err);

bool perf_writer_finish(struct perf_writer *writer, struct error *err);

#endif
