#include "lib/perfdata/stream.h"

#include "lib/perfdata/header.h"

#include <inttypes.h>
#include <sys/mman.h>

#define UNPACK_BUFFER_SIZE (256 * KIB)
/* A mapping starts at a multiple of the first, which is one of every page size. */
#define MAP_ALIGNMENT (2 * MIB)
#define MAP_SIZE (4 * MIB)
#define PREFETCHED_BYTES ((size_t)512)

static void unmap(struct perf_stream *stream)
{
	if (stream->map)
		munmap(stream->map, stream->map_size);
	stream->map = NULL;
}

void perf_stream_close(struct perf_stream *stream)
{
	unmap(stream);
	input_close(&stream->in);
	vec_deinit(&stream->aligned);
	ZSTD_freeDStream(stream->zstd);
	free(stream->unpack_buffer);
	*stream = (struct perf_stream){ 0 };
}

void perf_stream_restart(struct perf_stream *stream, uint64_t end)
{
	unmap(stream);
	stream->end = end;
	stream->packed = (ZSTD_inBuffer){ 0 };
	stream->unpacked = (struct cursor){ 0 };
	stream->may_hold_more = false;
	if (stream->zstd)
		ZSTD_DCtx_reset(stream->zstd, ZSTD_reset_session_only);
}

static enum perf_read stop_at(const struct perf_stream *stream, uint64_t offset, const char *why,
			      struct error *err)
{
	error_code(err, ENODATA, "%s: %s at offset %" PRIu64, stream->in.name, why, offset);
	return PERF_READ_CUT;
}

/* Records lose their alignment after a compressed one, or a pipe's features. */
static enum perf_read deliver(struct perf_stream *stream, struct cursor *from, size_t size,
			      struct perf_record *record, struct error *err)
{
	const struct perf_event_header *header = (const void *)from->at;

	if (unlikely((uintptr_t)from->at % sizeof(uint64_t))) {
		if (!vec_reserve(&stream->aligned, size / sizeof(uint64_t) + 1)) {
			error_nomem(err);
			return PERF_READ_FAILED;
		}
		header = memcpy(stream->aligned.items, from->at, size);
	}
	from->at += size;
	record->type = header->type;
	record->misc = header->misc;
	record->data = (const uint8_t *)header;
	record->size = size;
	return PERF_READ_RECORD;
}

/* Two kinds of record are followed by data that their header's size does not count. */
static uint64_t payload_size(const struct perf_event_header *header, const uint8_t *record)
{
	uint64_t size = 0;
	size_t width = header->type == PERF_TOOL_AUXTRACE	? sizeof(uint64_t)
		       : header->type == PERF_TOOL_TRACING_DATA ? sizeof(uint32_t)
								: 0;

	if (width && header->size >= sizeof(*header) + width)
		memcpy(&size, record + sizeof(*header), width);
	return size;
}

/* What cannot be mapped, such as the end of a file that is cut, is read in the usual way. */
static bool slide(struct perf_stream *stream, size_t size, struct error *err)
{
	struct input *in = &stream->in;
	const uint64_t offset = cursor_offset(&in->window), skip = offset % MAP_ALIGNMENT;
	const bool was_mapped = stream->map;
	void *map = MAP_FAILED;

	unmap(stream);
	if (stream->may_map && offset < in->size && size <= in->size - offset) {
		stream->map_size = MIN(MAX(MAP_SIZE, skip + size), in->size - offset + skip);
		map = mmap(NULL, stream->map_size, PROT_READ, MAP_PRIVATE, in->fd,
			   (off_t)(offset - skip));
	}
	if (map == MAP_FAILED)
		return (!was_mapped || perf_input_seek(in, offset, err)) &&
		       input_fill(in, size, err);
	stream->map = map;
	in->window = cursor_over((const uint8_t *)map + skip, stream->map_size - skip, offset);
	return true;
}

static enum perf_read need(struct perf_stream *stream, size_t size, struct error *err)
{
	struct cursor *window = &stream->in.window;

	if (unlikely(cursor_left(window) < size)) {
		if (!slide(stream, size, err))
			return PERF_READ_FAILED;
		if (!cursor_left(window) && stream->end == UINT64_MAX)
			return PERF_READ_END;
		if (cursor_left(window) < size)
			return stop_at(stream, cursor_offset(window), "the recording is cut", err);
	}
	return PERF_READ_RECORD;
}

/* A mapped file is in no cache of the CPU's. The next record is most often of the same size. */
static void prefetch_next(const uint8_t *next, size_t size)
{
	for (size_t at = 0; at < MIN(size, PREFETCHED_BYTES); at += CACHE_LINE)
		__builtin_prefetch(next + at);
	__builtin_prefetch(next + size - 1);
}

static enum perf_read next_stored(struct perf_stream *stream, struct perf_record *record,
				  struct error *err)
{
	struct cursor *window = &stream->in.window;
	struct perf_event_header header;
	enum perf_read result;
	uint64_t payload;

	record->offset = cursor_offset(window);
	if (record->offset >= stream->end)
		return PERF_READ_END;
	if ((result = need(stream, sizeof(header), err)) != PERF_READ_RECORD)
		return result;
	memcpy(&header, window->at, sizeof(header));
	if (header.size < sizeof(header) || header.size > stream->end - record->offset)
		return stop_at(stream, record->offset, "a record is damaged", err);
	if ((result = need(stream, header.size, err)) != PERF_READ_RECORD)
		return result;
	payload = payload_size(&header, window->at);
	if (payload > PERF_PAYLOAD_MAX)
		return stop_at(stream, record->offset, "a record has over 256 MiB of data", err);
	if ((result = need(stream, header.size + payload, err)) != PERF_READ_RECORD)
		return result;
	if (stream->map)
		prefetch_next(window->at + header.size, header.size);
	return deliver(stream, window, header.size + payload, record, err);
}

static bool take_packed(struct perf_stream *stream, const struct perf_record *record,
			struct error *err)
{
	struct cursor body = perf_record_body(record);
	uint64_t size = cursor_left(&body);

	if (!stream->zstd)
		stream->zstd = ZSTD_createDStream();
	if (!stream->unpack_buffer)
		stream->unpack_buffer = malloc(UNPACK_BUFFER_SIZE);
	if (!stream->zstd || !stream->unpack_buffer)
		return error_nomem(err);
	/* The second form states its size, because it is padded. */
	if (record->type == PERF_TOOL_COMPRESSED2 && !cursor_u64(&body, &size, err))
		size = 0;
	stream->packed = (ZSTD_inBuffer){ body.at, MIN(size, cursor_left(&body)), 0 };
	stream->packed_offset = record->offset;
	return true;
}

static bool unpack_more(struct perf_stream *stream)
{
	ZSTD_outBuffer out = { stream->unpack_buffer, UNPACK_BUFFER_SIZE,
			       cursor_left(&stream->unpacked) };

	if (out.pos)
		memmove(out.dst, stream->unpacked.at, out.pos);
	if (ZSTD_isError(ZSTD_decompressStream(stream->zstd, &out, &stream->packed)))
		return false;
	stream->unpacked = cursor_over(out.dst, out.pos, 0);
	stream->may_hold_more = out.pos == out.size;
	return true;
}

/* PERF_READ_END here means that the next stored record is needed. */
static enum perf_read next_unpacked(struct perf_stream *stream, struct perf_record *record,
				    struct error *err)
{
	struct perf_event_header header;

	record->offset = stream->packed_offset;
	do {
		if (cursor_left(&stream->unpacked) >= sizeof(header)) {
			memcpy(&header, stream->unpacked.at, sizeof(header));
			/* perf packs only what the kernel wrote. */
			if (header.size < sizeof(header) || header.type >= PERF_TOOL_FIRST)
				break;
			if (header.size <= cursor_left(&stream->unpacked))
				return deliver(stream, &stream->unpacked, header.size, record, err);
		}
		if (stream->packed.pos == stream->packed.size && !stream->may_hold_more)
			return PERF_READ_END;
	} while (unpack_more(stream));
	return stop_at(stream, record->offset, "compressed data is damaged", err);
}

enum perf_read perf_stream_next(struct perf_stream *stream, struct perf_record *record,
				struct error *err)
{
	for (;;) {
		enum perf_read result = PERF_READ_END;

		if (stream->zstd)
			result = next_unpacked(stream, record, err);
		if (result != PERF_READ_END)
			return result;
		result = next_stored(stream, record, err);
		if (result == PERF_READ_END && cursor_left(&stream->unpacked))
			return stop_at(stream, record->offset, "compressed data is cut", err);
		if (result != PERF_READ_RECORD ||
		    (record->type != PERF_TOOL_COMPRESSED && record->type != PERF_TOOL_COMPRESSED2))
			return result;
		if (!take_packed(stream, record, err))
			return PERF_READ_FAILED;
	}
}
