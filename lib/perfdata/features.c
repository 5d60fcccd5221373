#include "lib/perfdata/features.h"

#include "lib/base/cursor.h"

#define CLOCK_DATA_VERSION 1
#define HOST_MACHINE (-1) /* a build-id entry's pid; others are guests */

static struct cursor feature_cursor(const struct perf_meta *meta, unsigned int feature)
{
	return cursor_over(meta->features[feature].data, meta->features[feature].size, 0);
}

/* A length, then text that is padded with NULs. */
static bool read_string(struct cursor *in, struct span *out, struct error *err)
{
	struct cursor padded;
	uint32_t size;

	return cursor_u32(in, &size, err) && cursor_part(in, size, &padded, err) &&
	       cursor_cstring(&padded, out, err);
}

static void add_bytes(struct text *out, const void *data, size_t size)
{
	text_add(out, (struct span){ data, size });
}

static void add_u32(struct text *out, size_t value)
{
	uint32_t narrow = (uint32_t)value;

	add_bytes(out, &narrow, sizeof(narrow));
}

static size_t padded_size(const char *string)
{
	return roundup(strlen(string) + 1, PERF_NAME_ALIGN);
}

static void add_padded(struct text *out, const char *string)
{
	static const char zeroes[PERF_NAME_ALIGN];

	text_add(out, span_of(string));
	add_bytes(out, zeroes, padded_size(string) - strlen(string));
}

static void add_string(struct text *out, const char *string)
{
	add_u32(out, padded_size(string));
	add_padded(out, string);
}

const char *perf_feature_string(const struct perf_meta *meta, unsigned int feature)
{
	struct cursor in = feature_cursor(meta, feature);
	struct error ignored;
	struct span string;

	return read_string(&in, &string, &ignored) ? string.data : NULL;
}

bool perf_feature_set_string(struct perf_meta *meta, unsigned int feature, const char *text,
			     struct error *err)
{
	struct text *out = &meta->features[feature];

	text_truncate(out, 0);
	add_string(out, text);
	return !out->failed || error_nomem(err);
}

/* Each description is an attr, the number of ids, the name, and the ids. */
static bool read_description(struct cursor *in, uint32_t attr_size, struct span *name)
{
	struct error ignored;
	uint32_t id_count;

	return cursor_skip(in, attr_size, &ignored) && cursor_u32(in, &id_count, &ignored) &&
	       read_string(in, name, &ignored) &&
	       cursor_skip(in, id_count * sizeof(uint64_t), &ignored);
}

bool perf_feature_read_names(struct perf_meta *meta, struct error *err)
{
	struct cursor in = feature_cursor(meta, PERF_FEATURE_EVENT_DESC);
	uint32_t count, attr_size;
	struct span name;

	if (!cursor_u32(&in, &count, err) || !cursor_u32(&in, &attr_size, err))
		return true;
	for (size_t i = 0; i < MIN(count, meta->events.count); i++)
		if (read_description(&in, attr_size, &name) && name.size &&
		    !perf_event_set_name(meta->events.items[i], name, err))
			return false;
	return true;
}

bool perf_feature_write_names(struct perf_meta *meta, struct error *err)
{
	struct text *out = &meta->features[PERF_FEATURE_EVENT_DESC];
	uint32_t attr_size = meta->events.items[0]->attr.size;

	perf_meta_drop_feature(meta, PERF_FEATURE_EVENT_DESC);
	vec_for_each(event, &meta->events)
		if (!(*event)->name)
			return true;
	add_u32(out, meta->events.count);
	add_u32(out, attr_size);
	vec_for_each(event, &meta->events) {
		add_bytes(out, (*event)->attr_bytes, attr_size);
		add_u32(out, (*event)->id_count);
		add_string(out, (*event)->name);
		add_bytes(out, (*event)->ids, (*event)->id_count * sizeof(uint64_t));
	}
	return !out->failed || error_nomem(err);
}

bool perf_feature_next_build_id(const struct perf_meta *meta, size_t *at, const char **path,
				struct build_id *id)
{
	struct cursor in = feature_cursor(meta, PERF_FEATURE_BUILD_ID), rest;
	struct perf_build_id_entry entry;
	struct error ignored;
	struct span name;

	if (!cursor_skip(&in, *at, &ignored) ||
	    !cursor_copy(&in, &entry, sizeof(entry), &ignored) ||
	    entry.header.size < sizeof(entry) ||
	    !cursor_part(&in, entry.header.size - sizeof(entry), &rest, &ignored) ||
	    !cursor_cstring(&rest, &name, &ignored))
		return false;
	*at += entry.header.size;
	*path = name.data;
	*id = (struct build_id){ .size = PERF_BUILD_ID_MAX };
	if (entry.header.misc & PERF_MISC_BUILD_ID_SIZE)
		id->size = MIN(entry.id_size, PERF_BUILD_ID_MAX);
	memcpy(id->bytes, entry.id, id->size);
	return true;
}

bool perf_feature_add_build_id(struct perf_meta *meta, const char *path, const struct build_id *id,
			       struct error *err)
{
	struct text *out = &meta->features[PERF_FEATURE_BUILD_ID];
	struct perf_build_id_entry entry = {
		.header.misc = PERF_RECORD_MISC_USER | PERF_MISC_BUILD_ID_SIZE,
		.header.size = (uint16_t)(sizeof(entry) + padded_size(path)),
		.pid = HOST_MACHINE,
		.id_size = id->size,
	};

	if (strlen(path) >= PATH_MAX)
		return error_set(err, "%.100s...: the path is too long for perf", path);
	memcpy(entry.id, id->bytes, id->size);
	add_bytes(out, &entry, sizeof(entry));
	add_padded(out, path);
	return !out->failed || error_nomem(err);
}

bool perf_feature_clock_pair(const struct perf_meta *meta, uint64_t *wall_ns, uint64_t *clock_ns)
{
	struct cursor in = feature_cursor(meta, PERF_FEATURE_CLOCK_DATA);
	uint32_t version, clock;
	struct error ignored;

	return cursor_u32(&in, &version, &ignored) && version == CLOCK_DATA_VERSION &&
	       cursor_u32(&in, &clock, &ignored) && cursor_u64(&in, wall_ns, &ignored) &&
	       cursor_u64(&in, clock_ns, &ignored);
}

bool perf_feature_span(const struct perf_meta *meta, uint64_t *from, uint64_t *to)
{
	struct cursor in = feature_cursor(meta, PERF_FEATURE_SAMPLE_TIME);
	struct error ignored;

	return cursor_u64(&in, from, &ignored) && cursor_u64(&in, to, &ignored);
}

bool perf_feature_set_span(struct perf_meta *meta, uint64_t from, uint64_t to, struct error *err)
{
	const uint64_t times[] = { from, to };

	return perf_meta_set_feature(meta, PERF_FEATURE_SAMPLE_TIME,
				     (struct span){ (const char *)times, sizeof(times) }, err);
}
