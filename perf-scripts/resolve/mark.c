#include "perf-scripts/resolve/mark.h"

#include "lib/perfdata/features.h"
#include "lib/perfdata/reader.h"

#define MARK " (resolved by perfmap)"

bool mark_is_set(const struct perf_meta *meta)
{
	const char *version = perf_feature_string(meta, PERF_FEATURE_VERSION);

	return version && span_ends(span_of(version), MARK);
}

bool mark_set(struct perf_meta *meta, struct error *err)
{
	CLEANUP(text_deinit) struct text marked = { 0 };
	const char *version = perf_feature_string(meta, PERF_FEATURE_VERSION);

	if (mark_is_set(meta))
		return true;
	text_printf(&marked, "%s" MARK, version ? version : "unknown");
	if (marked.failed)
		return error_nomem(err);
	return perf_feature_set_string(meta, PERF_FEATURE_VERSION, marked.data, err);
}

bool mark_is_in_file(const char *path)
{
	struct error ignored;
	struct perf_reader *reader = perf_reader_open(path, &ignored);
	bool marked = reader && mark_is_set(perf_reader_meta(reader));

	perf_reader_close(reader);
	return marked;
}
