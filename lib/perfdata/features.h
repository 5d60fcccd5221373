/* The contents of the features that we look into. A damaged feature reads as an absent one. */
#ifndef PERFMAP_PERFDATA_FEATURES_H
#define PERFMAP_PERFDATA_FEATURES_H

#include "lib/elf/buildid.h"
#include "lib/perfdata/meta.h"

/* For features that hold one string, such as the host name. NULL if absent. */
const char *perf_feature_string(const struct perf_meta *meta, unsigned int feature);
bool perf_feature_set_string(struct perf_meta *meta, unsigned int feature, const char *text,
			     struct error *err);

/* Moves the events' names from the EVENT_DESC feature to the events, and the other way. */
bool perf_feature_read_names(struct perf_meta *meta, struct error *err);
bool perf_feature_write_names(struct perf_meta *meta, struct error *err);

/* `for (size_t at = 0; perf_feature_next_build_id(meta, &at, &path, &id);)` visits every file. */
bool perf_feature_next_build_id(const struct perf_meta *meta, size_t *at, const char **path,
				struct build_id *id);
bool perf_feature_add_build_id(struct perf_meta *meta, const char *path, const struct build_id *id,
			       struct error *err);

/* One instant by the wall clock and by the recording's. Only `perf record -k` saves it. */
bool perf_feature_clock_pair(const struct perf_meta *meta, uint64_t *wall_ns, uint64_t *clock_ns);

/* The times between which the samples lie. perf gives those of the first and the last, if any. */
bool perf_feature_span(const struct perf_meta *meta, uint64_t *from, uint64_t *to);
bool perf_feature_set_span(struct perf_meta *meta, uint64_t from, uint64_t to, struct error *err);

#endif
