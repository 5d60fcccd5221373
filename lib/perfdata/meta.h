/* What a recording says about itself: its events and its features. */
#ifndef PERFMAP_PERFDATA_META_H
#define PERFMAP_PERFDATA_META_H

#include "lib/base/error.h"
#include "lib/base/hash.h"
#include "lib/base/text.h"
#include "lib/base/vec.h"
#include "lib/perfdata/format.h"

/* Room for attrs of kernels newer than our headers, whose tails pass through. */
#define PERF_ATTR_SIZE_MAX 512
#define PERF_EVENTS_MAX 65536
#define PERF_IDS_MAX (1 << 23) /* perf makes one for each event, thread and CPU */

struct perf_event {
	union {
		struct perf_event_attr attr;
		uint8_t attr_bytes[PERF_ATTR_SIZE_MAX];
	};
	size_t index; /* in perf_meta.events */
	char *name;   /* as the user wrote it; NULL if the recording does not say */
	uint64_t *ids;
	size_t id_count;
};

/* All zeroes is an empty one. */
struct perf_meta {
	VEC(struct perf_event *) events;	  /* an event never moves */
	struct text features[PERF_FEATURE_COUNT]; /* `data` is NULL in an absent one */
	struct u64map by_id;			  /* to the event's index */
	size_t id_count;
	bool deferred; /* an attr asked for deferred call chains, but no longer says so */
};

void perf_meta_deinit(struct perf_meta *meta);
bool perf_meta_copy(struct perf_meta *to, const struct perf_meta *from, struct error *err);

/* Copies the bytes of an attr and of its 64-bit ids. NULL on failure. */
struct perf_event *perf_meta_add_event(struct perf_meta *meta, struct span attr, struct span ids,
				       struct error *err);
bool perf_event_set_name(struct perf_event *event, struct span name, struct error *err);

/* NULL for an unknown id. Id 0, which perf gives to records that it makes up, is the first. */
struct perf_event *perf_meta_event_by_id(const struct perf_meta *meta, uint64_t id);

/* Adds bytes to a feature, which is present from then on even if it is empty. */
bool perf_meta_extend_feature(struct perf_meta *meta, unsigned int feature, struct span bytes,
			      struct error *err);
bool perf_meta_set_feature(struct perf_meta *meta, unsigned int feature, struct span bytes,
			   struct error *err);
void perf_meta_drop_feature(struct perf_meta *meta, unsigned int feature);

#endif
