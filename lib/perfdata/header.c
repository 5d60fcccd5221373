#include "lib/perfdata/header.h"

#include "lib/perfdata/features.h"

#include <inttypes.h>

#define FEATURE_BYTES_MAX (256 * MIB)

bool perf_input_seek(struct input *in, uint64_t offset, struct error *err)
{
	if (lseek(in->fd, (off_t)offset, SEEK_SET) < 0)
		return error_errno(err, "cannot go to offset %" PRIu64, offset);
	in->window = cursor_over(in->buffer, 0, offset);
	in->at_end = false;
	return true;
}

bool perf_header_form(struct input *in, enum perf_form *form, struct error *err)
{
	struct cursor start = in->window;
	uint64_t magic = 0, size;

	if (!cursor_left(&start)) {
		error_set(err, "the recording is empty");
		return error_hint(err, "see what perf record said: it wrote nothing");
	}
	if (cursor_u64(&start, &magic, err) && magic == PERF_MAGIC_SWAPPED)
		return error_set(err, "recordings of big-endian machines are not supported");
	if (magic != PERF_MAGIC) {
		error_set(err, "not a perf recording (it does not start with PERFILE2)");
		return error_hint(err, "give the file that perf record wrote, unpacked");
	}
	if (!cursor_u64(&start, &size, err))
		return error_prefix(err, "the header is cut");
	*form = size == PERF_PIPE_HEADER_SIZE ? PERF_FORM_PIPE : PERF_FORM_FILE;
	return true;
}

/* `out` is good until the next read. */
static bool read_section(struct input *in, struct perf_section section, struct cursor *out,
			 struct error *err)
{
	if (section.offset > in->size || section.size > in->size - section.offset ||
	    section.size > FEATURE_BYTES_MAX)
		return error_code(err, ENODATA,
				  "%" PRIu64 " bytes at offset %" PRIu64 " lie outside the file",
				  section.size, section.offset);
	return perf_input_seek(in, section.offset, err) && input_fill(in, section.size, err) &&
	       cursor_part(&in->window, section.size, out, err);
}

static struct span rest_of(const struct cursor *in)
{
	return (struct span){ (const char *)in->at, cursor_left(in) };
}

static bool read_event(struct input *in, struct perf_section entry, struct perf_meta *meta,
		       struct error *err)
{
	char attr[PERF_ATTR_SIZE_MAX];
	size_t attr_size = entry.size - sizeof(struct perf_section);
	struct perf_section ids;
	struct cursor bytes;

	return read_section(in, entry, &bytes, err) && cursor_copy(&bytes, attr, attr_size, err) &&
	       cursor_copy(&bytes, &ids, sizeof(ids), err) && read_section(in, ids, &bytes, err) &&
	       perf_meta_add_event(meta, (struct span){ attr, attr_size }, rest_of(&bytes), err);
}

static bool read_events(struct input *in, const struct perf_file_header *header,
			struct perf_meta *meta, struct error *err)
{
	struct perf_section entry = { header->attrs.offset, header->attr_size };

	if (entry.size < PERF_ATTR_SIZE_VER0 + sizeof(entry) ||
	    entry.size > PERF_ATTR_SIZE_MAX + sizeof(entry) || header->attrs.size < entry.size)
		return error_set(err, "the header is damaged at offset %zu: it lists no event",
				 offsetof(struct perf_file_header, attr_size));
	for (uint64_t left = header->attrs.size / entry.size; left; left--) {
		if (!read_event(in, entry, meta, err))
			return error_prefix(err, "the list of events is damaged or cut");
		entry.offset += entry.size;
	}
	return true;
}

/* The features' sections are listed right after the records. A cut file keeps the whole ones. */
static bool read_features(struct input *in, const struct perf_file_header *header,
			  struct perf_meta *meta, struct perf_layout *layout, struct error *err)
{
	struct perf_section slot = { layout->data_end, sizeof(slot) }, section;
	uint64_t total = 0;
	struct cursor bytes;

	for (unsigned int feature = 0; feature < PERF_FEATURE_COUNT; feature++) {
		if (!(header->features[feature / 64] >> (feature % 64) & 1))
			continue;
		if (!read_section(in, slot, &bytes, err) ||
		    !cursor_copy(&bytes, &section, sizeof(section), err) ||
		    !read_section(in, section, &bytes, err) ||
		    (total += section.size) > FEATURE_BYTES_MAX) {
			layout->features_cut = true;
			break;
		}
		if (!perf_meta_set_feature(meta, feature, rest_of(&bytes), err))
			return false;
		slot.offset += slot.size;
	}
	return perf_feature_read_names(meta, err);
}

bool perf_header_read(struct input *in, struct perf_meta *meta, struct perf_layout *layout,
		      struct error *err)
{
	struct perf_file_header header;

	if (!input_fill(in, sizeof(header), err) ||
	    !cursor_copy(&in->window, &header, sizeof(header), err))
		return error_prefix(err, "the header is cut");
	if (!read_events(in, &header, meta, err))
		return false;
	layout->data_start = MIN(header.data.offset, in->size);
	layout->unfinished = !header.data.size;
	if (layout->unfinished ||
	    __builtin_add_overflow(header.data.offset, header.data.size, &layout->data_end)) {
		layout->data_end = UINT64_MAX;
		return true;
	}
	return read_features(in, &header, meta, layout, err);
}

bool perf_header_is_record(uint32_t type)
{
	return type == PERF_TOOL_ATTR || type == PERF_TOOL_TRACING_DATA ||
	       type == PERF_TOOL_BUILD_ID || type == PERF_TOOL_FEATURE;
}

/* The attr states its own size, and its ids fill the rest of the record. */
static bool take_attr(struct perf_meta *meta, struct cursor *in, struct error *err)
{
	struct cursor peek = *in;
	struct span attr;
	uint32_t size;

	return cursor_skip(&peek, offsetof(struct perf_event_attr, size), err) &&
	       cursor_u32(&peek, &size, err) && cursor_span(in, size, &attr, err) &&
	       perf_meta_add_event(meta, attr, rest_of(in), err);
}

static bool take_feature(struct perf_meta *meta, struct cursor *in, struct error *err)
{
	uint64_t feature;

	if (!cursor_u64(in, &feature, err))
		return false;
	if (feature >= PERF_FEATURE_COUNT || (feature >= PERF_FEATURE_END_MARK && !cursor_left(in)))
		return true;
	return perf_meta_set_feature(meta, (unsigned int)feature, rest_of(in), err) &&
	       (feature != PERF_FEATURE_EVENT_DESC || perf_feature_read_names(meta, err));
}

/* The reader has joined the data to the record, which holds only its size. */
static bool take_tracing_data(struct perf_meta *meta, const struct perf_record *record,
			      struct error *err)
{
	const struct perf_event_header *header = (const void *)record->data;
	struct span data = { (const char *)record->data, record->size };

	span_advance(&data, header->size);
	return perf_meta_set_feature(meta, PERF_FEATURE_TRACING_DATA, data, err);
}

bool perf_header_take_record(struct perf_meta *meta, const struct perf_record *record,
			     struct error *err)
{
	struct span whole = { (const char *)record->data, record->size };
	struct cursor in = perf_record_body(record);

	switch (record->type) {
	case PERF_TOOL_ATTR:
		return take_attr(meta, &in, err);
	case PERF_TOOL_FEATURE:
		return take_feature(meta, &in, err);
	case PERF_TOOL_TRACING_DATA:
		return take_tracing_data(meta, record, err);
	default:
		return perf_meta_extend_feature(meta, PERF_FEATURE_BUILD_ID, whole, err);
	}
}
