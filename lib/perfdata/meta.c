#include "lib/perfdata/meta.h"

void perf_meta_deinit(struct perf_meta *meta)
{
	vec_for_each(event, &meta->events) {
		free((*event)->name);
		free((*event)->ids);
		free(*event);
	}
	vec_deinit(&meta->events);
	for (unsigned int feature = 0; feature < PERF_FEATURE_COUNT; feature++)
		perf_meta_drop_feature(meta, feature);
	u64map_deinit(&meta->by_id);
}

static bool copy_event(struct perf_meta *to, const struct perf_event *from, struct error *err)
{
	struct span attr = { (const char *)from->attr_bytes, from->attr.size };
	struct span ids = { (const char *)from->ids, from->id_count * sizeof(*from->ids) };
	struct perf_event *event = perf_meta_add_event(to, attr, ids, err);

	return event && (!from->name || perf_event_set_name(event, span_of(from->name), err));
}

bool perf_meta_copy(struct perf_meta *to, const struct perf_meta *from, struct error *err)
{
	for (size_t i = 0; i < from->events.count; i++)
		if (!copy_event(to, from->events.items[i], err))
			return false;
	for (unsigned int feature = 0; feature < PERF_FEATURE_COUNT; feature++)
		if (from->features[feature].data &&
		    !perf_meta_set_feature(to, feature, text_span(&from->features[feature]), err))
			return false;
	return true;
}

static bool set_ids(struct perf_meta *meta, struct perf_event *event, struct span ids,
		    struct error *err)
{
	size_t count = ids.size / sizeof(*event->ids);

	if (!count)
		return true;
	event->ids = calloc(count, sizeof(*event->ids));
	if (!event->ids)
		return error_nomem(err);
	memcpy(event->ids, ids.data, count * sizeof(*event->ids));
	event->id_count = count;
	for (size_t i = 0; i < count; i++)
		if (!u64map_set(&meta->by_id, event->ids[i], event->index))
			return error_nomem(err);
	return true;
}

static bool has_room(const struct perf_meta *meta, struct span attr, struct span ids,
		     struct error *err)
{
	if (attr.size < PERF_ATTR_SIZE_VER0 || attr.size > PERF_ATTR_SIZE_MAX || attr.size % 8)
		return error_set(err, "an event's attributes cannot be %zu bytes long", attr.size);
	if (meta->events.count == PERF_EVENTS_MAX)
		return error_set(err, "more than %d events", PERF_EVENTS_MAX);
	if (meta->id_count + ids.size / sizeof(uint64_t) > PERF_IDS_MAX)
		return error_set(err, "more than %d event ids", PERF_IDS_MAX);
	return true;
}

struct perf_event *perf_meta_add_event(struct perf_meta *meta, struct span attr, struct span ids,
				       struct error *err)
{
	struct perf_event *event;

	if (!has_room(meta, attr, ids, err))
		return NULL;
	event = calloc(1, sizeof(*event));
	if (!event || !vec_push(&meta->events, event)) {
		free(event);
		error_nomem(err);
		return NULL;
	}
	memcpy(event->attr_bytes, attr.data, attr.size);
	event->attr.size = (uint32_t)attr.size;
	/* The reader completes such samples, so what is written from them defers nothing. */
	meta->deferred |= event->attr_bytes[PERF_ATTR_DEFER_BYTE] & PERF_ATTR_DEFER_BITS;
	event->attr_bytes[PERF_ATTR_DEFER_BYTE] &= (uint8_t)~PERF_ATTR_DEFER_BITS;
	event->index = meta->events.count - 1;
	meta->id_count += ids.size / sizeof(uint64_t);
	return set_ids(meta, event, ids, err) ? event : NULL;
}

bool perf_event_set_name(struct perf_event *event, struct span name, struct error *err)
{
	char *copy = strndup(name.data, name.size);

	if (!copy)
		return error_nomem(err);
	free(event->name);
	event->name = copy;
	return true;
}

struct perf_event *perf_meta_event_by_id(const struct perf_meta *meta, uint64_t id)
{
	const uint64_t *index = u64map_find(&meta->by_id, id);

	if (index)
		return meta->events.items[*index];
	return !id && meta->events.count ? meta->events.items[0] : NULL;
}

bool perf_meta_extend_feature(struct perf_meta *meta, unsigned int feature, struct span bytes,
			      struct error *err)
{
	struct text *text = &meta->features[feature];

	text_add(text, bytes);
	return !text->failed || error_nomem(err);
}

bool perf_meta_set_feature(struct perf_meta *meta, unsigned int feature, struct span bytes,
			   struct error *err)
{
	text_truncate(&meta->features[feature], 0);
	return perf_meta_extend_feature(meta, feature, bytes, err);
}

void perf_meta_drop_feature(struct perf_meta *meta, unsigned int feature)
{
	text_deinit(&meta->features[feature]);
}
