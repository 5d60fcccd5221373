#include "lib/symbolize/stamp.h"

#include "lib/perfdata/features.h"
#include "lib/perfdata/reader.h"

#define STAMP " (resolved by perfmap)"

bool stamp_is_set(const struct perf_meta *meta)
{
	const char *version = perf_feature_string(meta, PERF_FEATURE_VERSION);

	return version && span_ends(span_of(version), STAMP);
}

bool stamp_set(struct perf_meta *meta, struct error *err)
{
	CLEANUP(text_deinit) struct text stamped = { 0 };
	const char *version = perf_feature_string(meta, PERF_FEATURE_VERSION);

	if (stamp_is_set(meta))
		return true;
	text_printf(&stamped, "%s" STAMP, version ? version : "unknown");
	if (stamped.failed)
		return error_nomem(err);
	return perf_feature_set_string(meta, PERF_FEATURE_VERSION, stamped.data, err);
}

bool stamp_is_in_file(const char *path)
{
	struct error ignored;
	struct perf_reader *reader = perf_reader_open(path, &ignored);
	bool stamped = reader && stamp_is_set(perf_reader_meta(reader));

	perf_reader_close(reader);
	return stamped;
}
