#include "lib/perfdata/writer.h"

#include "lib/base/cursor.h"
#include "lib/base/file.h"
#include "lib/perfdata/features.h"

#define BUFFER_SIZE (256 * KIB)

struct perf_writer {
	int fd;
	const char *name;
	enum perf_form form;
	struct perf_meta *meta;
	struct perf_file_header header;
	uint64_t flushed;
	size_t used;
	uint8_t buffer[BUFFER_SIZE];
};

static bool flush(struct perf_writer *writer, struct error *err)
{
	if (!file_write_all(writer->fd, writer->buffer, writer->used))
		return error_errno(err, "cannot write %s", writer->name);
	writer->flushed += writer->used;
	writer->used = 0;
	return true;
}

bool perf_writer_put(struct perf_writer *writer, const void *data, size_t size, struct error *err)
{
	for (struct span left = { data, size }; left.size;) {
		size_t piece = MIN(left.size, BUFFER_SIZE - writer->used);

		memcpy(writer->buffer + writer->used, left.data, piece);
		writer->used += piece;
		span_advance(&left, piece);
		if (writer->used == BUFFER_SIZE && !flush(writer, err))
			return false;
	}
	return true;
}

uint8_t *perf_writer_reserve(struct perf_writer *writer, struct error *err)
{
	if (BUFFER_SIZE - writer->used <= PERF_RECORD_SIZE_MAX && !flush(writer, err))
		return NULL;
	return writer->buffer + writer->used;
}

void perf_writer_commit(struct perf_writer *writer, size_t size)
{
	writer->used += size;
}

uint64_t perf_writer_position(const struct perf_writer *writer)
{
	return writer->flushed + writer->used;
}

bool perf_writer_patch(struct perf_writer *writer, uint64_t position, const void *data, size_t size,
		       struct error *err)
{
	if (!flush(writer, err))
		return false;
	if (pwrite(writer->fd, data, size, (off_t)position) != (ssize_t)size)
		return error_errno(err, "cannot write %s", writer->name);
	return true;
}

const struct perf_meta *perf_writer_meta(const struct perf_writer *writer)
{
	return writer->meta;
}

/*
 * perf refuses a file whose attrs are longer than its own, even if they end in zeroes. Cutting
 * those lets perf 6.1 read what a later one recorded.
 */
static void shorten_attrs(struct perf_meta *meta)
{
	uint32_t size = PERF_ATTR_SIZE_VER7;

	vec_for_each(event, &meta->events)
		for (uint32_t at = size; at < (*event)->attr.size; at++)
			if ((*event)->attr_bytes[at])
				size = roundup(at + 1, 8);
	vec_for_each(event, &meta->events)
		(*event)->attr.size = size;
}

static bool put_ids(struct perf_writer *writer, const struct perf_event *event, size_t count,
		    struct error *err)
{
	return perf_writer_put(writer, event->ids, count * sizeof(*event->ids), err);
}

static bool start_file(struct perf_writer *writer, struct error *err)
{
	struct perf_file_header *header = &writer->header;
	struct perf_section ids = { sizeof(*header), 0 };
	struct perf_meta *meta = writer->meta;

	shorten_attrs(meta);
	if (!perf_writer_put(writer, header, sizeof(*header), err))
		return false;
	vec_for_each(event, &meta->events)
		if (!put_ids(writer, *event, (*event)->id_count, err))
			return false;
	header->attr_size = meta->events.items[0]->attr.size + sizeof(ids);
	header->attrs.offset = perf_writer_position(writer);
	header->attrs.size = header->attr_size * meta->events.count;
	vec_for_each(event, &meta->events) {
		ids.offset += ids.size;
		ids.size = (*event)->id_count * sizeof(uint64_t);
		if (!perf_writer_put(writer, (*event)->attr_bytes, (*event)->attr.size, err) ||
		    !perf_writer_put(writer, &ids, sizeof(ids), err))
			return false;
	}
	header->data.offset = perf_writer_position(writer);
	return true;
}

static bool put_feature_table(struct perf_writer *writer, struct error *err)
{
	const struct text *features = writer->meta->features;
	struct perf_section section = { perf_writer_position(writer), 0 };

	for (unsigned int feature = 0; feature < PERF_FEATURE_COUNT; feature++)
		section.offset += features[feature].data ? sizeof(section) : 0;
	for (unsigned int feature = 0; feature < PERF_FEATURE_COUNT; feature++) {
		if (!features[feature].data)
			continue;
		writer->header.features[feature / 64] |= 1ULL << (feature % 64);
		section.offset += section.size;
		section.size = features[feature].size;
		if (!perf_writer_put(writer, &section, sizeof(section), err))
			return false;
	}
	return true;
}

static bool finish_file(struct perf_writer *writer, struct error *err)
{
	static const struct perf_event_header round = { PERF_TOOL_FINISHED_ROUND, 0,
							sizeof(round) };
	struct perf_file_header *header = &writer->header;
	const struct text *features = writer->meta->features;

	/* To perf, a file without records is one that was never finished. */
	if (perf_writer_position(writer) == header->data.offset &&
	    !perf_writer_put(writer, &round, sizeof(round), err))
		return false;
	header->magic = PERF_MAGIC;
	header->size = sizeof(*header);
	header->data.size = perf_writer_position(writer) - header->data.offset;
	if (!perf_feature_write_names(writer->meta, err) || !put_feature_table(writer, err))
		return false;
	for (unsigned int feature = 0; feature < PERF_FEATURE_COUNT; feature++)
		if (!perf_writer_put(writer, features[feature].data, features[feature].size, err))
			return false;
	return perf_writer_patch(writer, 0, header, sizeof(*header), err);
}

static bool put_header(struct perf_writer *writer, uint32_t type, size_t body, struct error *err)
{
	struct perf_event_header header = { type, 0, (uint16_t)(sizeof(header) + body) };

	return perf_writer_put(writer, &header, sizeof(header), err);
}

static bool put_padded(struct perf_writer *writer, struct span bytes, struct error *err)
{
	static const uint64_t zero;

	return perf_writer_put(writer, bytes.data, bytes.size, err) &&
	       perf_writer_put(writer, &zero, roundup(bytes.size, 8) - bytes.size, err);
}

static bool put_attr_record(struct perf_writer *writer, const struct perf_event *event,
			    struct error *err)
{
	size_t room = PERF_RECORD_SIZE_MAX - sizeof(struct perf_event_header) - event->attr.size;
	size_t count = MIN(event->id_count, room / sizeof(uint64_t));

	/* Samples of a lone event are not looked up by id. */
	if (count < event->id_count && writer->meta->events.count > 1) {
		error_set(err, "%s: an event has too many ids for perf's pipe format",
			  writer->name);
		return error_hint(err, "write to a file, with -o");
	}
	return put_header(writer, PERF_TOOL_ATTR, event->attr.size + count * sizeof(uint64_t),
			  err) &&
	       perf_writer_put(writer, event->attr_bytes, event->attr.size, err) &&
	       put_ids(writer, event, count, err);
}

/* In a pipe, perf takes an event's name from this record, which finds the event by an id. */
static bool put_name_record(struct perf_writer *writer, const struct perf_event *event,
			    struct error *err)
{
	uint64_t fields[] = { PERF_UPDATE_NAME, event->id_count ? event->ids[0] : 0 };
	struct span name = { event->name, event->name ? strlen(event->name) + 1 : 0 };

	if (!name.size || name.size > PATH_MAX || !event->id_count)
		return true;
	return put_header(writer, PERF_TOOL_EVENT_UPDATE, sizeof(fields) + roundup(name.size, 8),
			  err) &&
	       perf_writer_put(writer, fields, sizeof(fields), err) &&
	       put_padded(writer, name, err);
}

static bool put_build_id_records(struct perf_writer *writer, struct span table, struct error *err)
{
	struct cursor in = cursor_over(table.data, table.size, 0);
	struct perf_event_header header;
	struct span rest;

	while (cursor_copy(&in, &header, sizeof(header), err) && header.size >= sizeof(header) &&
	       header.size <= PERF_RECORD_SIZE_MAX &&
	       cursor_span(&in, header.size - sizeof(header), &rest, err)) {
		header.type = PERF_TOOL_BUILD_ID;
		/* In a pipe, perf 7 refuses a record whose size is no multiple of 8. */
		header.size = (uint16_t)roundup(header.size, 8);
		if (!perf_writer_put(writer, &header, sizeof(header), err) ||
		    !put_padded(writer, rest, err))
			return false;
	}
	return true;
}

static bool put_feature_record(struct perf_writer *writer, uint64_t feature, struct error *err)
{
	struct span bytes = text_span(&writer->meta->features[feature]);
	uint64_t padded = roundup(bytes.size, 8);

	if (feature == PERF_FEATURE_BUILD_ID)
		return put_build_id_records(writer, bytes, err);
	if (feature == PERF_FEATURE_TRACING_DATA)
		return put_header(writer, PERF_TOOL_TRACING_DATA, sizeof(padded), err) &&
		       perf_writer_put(writer, &padded, sizeof(padded), err) &&
		       put_padded(writer, bytes, err);
	/* perf's own pipes go without these too. */
	if (feature == PERF_FEATURE_AUXTRACE || padded > PERF_RECORD_SIZE_MAX - 2 * sizeof(feature))
		return true;
	return put_header(writer, PERF_TOOL_FEATURE, sizeof(feature) + padded, err) &&
	       perf_writer_put(writer, &feature, sizeof(feature), err) &&
	       put_padded(writer, bytes, err);
}

static bool start_pipe(struct perf_writer *writer, struct error *err)
{
	const uint64_t header[] = { PERF_MAGIC, PERF_PIPE_HEADER_SIZE };
	struct perf_meta *meta = writer->meta;

	if (!perf_feature_write_names(meta, err) ||
	    !perf_writer_put(writer, header, sizeof(header), err))
		return false;
	vec_for_each(event, &meta->events)
		if (!put_attr_record(writer, *event, err))
			return false;
	/* In a pipe, though not in a file, perf stops at a feature that is newer than itself. */
	for (unsigned int feature = 1; feature < PERF_FEATURE_END_MARK; feature++)
		if (meta->features[feature].data && !put_feature_record(writer, feature, err))
			return false;
	vec_for_each(event, &meta->events)
		if (!put_name_record(writer, *event, err))
			return false;
	return true;
}

struct perf_writer *perf_writer_new(int fd, const char *name, enum perf_form form,
				    struct perf_meta *meta, struct error *err)
{
	struct perf_writer *writer = calloc(1, sizeof(*writer));

	if (!writer) {
		error_nomem(err);
		return NULL;
	}
	writer->fd = fd;
	writer->name = name;
	writer->form = form;
	writer->meta = meta;
	perf_meta_drop_feature(meta, PERF_FEATURE_COMPRESSED);
	perf_meta_drop_feature(meta, PERF_FEATURE_DIR_FORMAT);
	if (form == PERF_FORM_FILE ? start_file(writer, err) : start_pipe(writer, err))
		return writer;
	free(writer);
	return NULL;
}

void perf_writer_free(struct perf_writer *writer)
{
	free(writer);
}

bool perf_writer_finish(struct perf_writer *writer, struct error *err)
{
	return writer->form == PERF_FORM_FILE ? finish_file(writer, err) : flush(writer, err);
}
