/* A tracepoint's numeric field as the weight of its samples. */
#ifndef PERFMAP_PROFILE_FIELD_H
#define PERFMAP_PROFILE_FIELD_H

#include "lib/perfdata/sample.h"

/* The formats of a recording's tracepoints. All zeroes is an empty one. */
struct formats {
	struct tep_handle *tep;
};

struct field {
	struct tep_format_field *format; /* lasts as long as the formats */
	const char *unit;
};

/* From the recording's tracing data. */
bool formats_read(struct formats *formats, struct span tracing_data, struct error *err);
void formats_deinit(struct formats *formats);

/* False if the event is no tracepoint, or has no numeric field of that name. */
bool field_find(const struct formats *formats, const struct perf_event *event, const char *name,
		struct field *field);

/* Adds the names of the event's numeric fields, with commas between them. */
void field_list(const struct formats *formats, const struct perf_event *event, struct text *out);

/* False if the sample is too short to hold the field. A negative value is given as 0. */
bool field_read(const struct field *field, const struct perf_sample *sample, uint64_t *value,
		bool *negative);

#endif
