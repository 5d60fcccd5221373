/*
 * Reads a recording in any form that perf writes: a file, a pipe or a --threads folder, with or
 * without -z. Memory does not grow with its length.
 *
 * Records come in the order in which they are stored, which is time order only for each CPU; a
 * folder's files come one after another. See order.h for time order. A sample whose call chain was
 * deferred comes whole, once its user frames have been read.
 */
#ifndef PERFMAP_PERFDATA_READER_H
#define PERFMAP_PERFDATA_READER_H

#include "lib/base/cursor.h"
#include "lib/perfdata/meta.h"

struct perf_record {
	uint32_t type;
	uint16_t misc;
	const uint8_t *data; /* from its header on, 8-aligned; good until the next read */
	size_t size;	     /* with the payload that follows an AUXTRACE record */
	uint64_t offset;     /* in its file; of the enclosing record, if it was compressed */
};

/* The record's fields: what follows its header. */
static inline struct cursor perf_record_body(const struct perf_record *record)
{
	const size_t header = sizeof(struct perf_event_header);

	return cursor_over(record->data + header, record->size - header, record->offset + header);
}

enum perf_read {
	PERF_READ_RECORD,
	PERF_READ_END,
	PERF_READ_CUT, /* the end, but some of the recording is missing: the error says what */
	PERF_READ_FAILED,
};

struct perf_reader;

/* "-" is standard input. Errors name the file. NULL on failure. */
struct perf_reader *perf_reader_open(const char *path, struct error *err);

/* The same, but a pipe is first saved to a scratch file, so that it can be rewound. */
struct perf_reader *perf_reader_open_seekable(const char *path, struct error *err);

/* For a descriptor, which stays the caller's. A file is read from its start. */
struct perf_reader *perf_reader_open_fd(int fd, const char *name, struct error *err);
void perf_reader_close(struct perf_reader *reader);

/*
 * Lets it map the file rather than read it, which is quicker for stack dumps. The caller then gets
 * SIGBUS if the file is truncated meanwhile.
 */
void perf_reader_allow_mapping(struct perf_reader *reader);

const char *perf_reader_name(const struct perf_reader *reader);

/* When its file was last written, in nanoseconds by the wall clock; UINT64_MAX for a pipe. */
uint64_t perf_reader_saved_at(const struct perf_reader *reader);

/* A pipe's attrs, features, build ids and tracing data are here too, and are not records. */
const struct perf_meta *perf_reader_meta(const struct perf_reader *reader);

enum perf_read perf_reader_next(struct perf_reader *reader, struct perf_record *record,
				struct error *err);

/* Fails, saying that this record is damaged. */
bool perf_reader_blame(const struct perf_reader *reader, const struct perf_record *record,
		       struct error *err);

/* Starts again at the first record. The input must be able to seek. */
bool perf_reader_rewind(struct perf_reader *reader, struct error *err);

/* For progress: bytes of input. The total is 0 when it is not known. */
uint64_t perf_reader_position(const struct perf_reader *reader);
uint64_t perf_reader_total(const struct perf_reader *reader);

#endif
