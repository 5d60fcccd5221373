/* The part of the reader that cuts one file's bytes into records, and unpacks compressed ones. */
#ifndef PERFMAP_PERFDATA_STREAM_H
#define PERFMAP_PERFDATA_STREAM_H

#include "lib/base/input.h"
#include "lib/perfdata/reader.h"

#include <zstd.h>

/* The most that may follow a TRACING_DATA or AUXTRACE record. */
#define PERF_PAYLOAD_MAX (256 * MIB)

/* All zeroes is a closed one. */
struct perf_stream {
	struct input in;
	uint64_t end; /* of the records, or UINT64_MAX */
	VEC(uint64_t) aligned;

	/* If it may, a file is read through a sliding mapping, and bytes that nobody looks at are
	 * free. */
	bool may_map;
	void *map;
	size_t map_size;

	/* All compressed records of a file are one zstd stream, and records straddle them. */
	ZSTD_DStream *zstd;
	ZSTD_inBuffer packed;
	uint64_t packed_offset;
	bool may_hold_more; /* zstd filled the buffer last time */
	uint8_t *unpack_buffer;
	struct cursor unpacked;
};

void perf_stream_close(struct perf_stream *stream);

/* Forgets what was unpacked, before `in` is read again or replaced. */
void perf_stream_restart(struct perf_stream *stream, uint64_t end);

/* Errors name the file. */
enum perf_read perf_stream_next(struct perf_stream *stream, struct perf_record *record,
				struct error *err);

#endif
