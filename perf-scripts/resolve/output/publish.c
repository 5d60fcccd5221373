#include "perf-scripts/resolve/output/publish.h"

#include "lib/base/file.h"
#include "lib/cli/message.h"
#include "lib/perfdata/features.h"
#include "lib/symbolize/stamp.h"

#include <inttypes.h>

static void forget_dump(struct perf_event_attr *attr)
{
	attr->sample_type &= ~(uint64_t)(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
	attr->sample_regs_user = 0;
	attr->sample_stack_user = 0;
	attr->exclude_callchain_user = 0;
}

/* perf refuses tracepoints whose formats were lost with the end of the file. */
static bool disguise_tracepoint(struct perf_event *event, struct error *err)
{
	char name[40];

	snprintf(name, sizeof(name), "tracepoint-%" PRIu64, (uint64_t)event->attr.config);
	event->attr.type = PERF_TYPE_RAW;
	return event->name || perf_event_set_name(event, span_of(name), err);
}

/* The feature is an index of offsets in the file, without which perf finds the data itself. */
static bool set_empty_trace_index(struct perf_meta *meta, struct error *err)
{
	static const char no_entries[sizeof(uint64_t)];

	return perf_meta_set_feature(meta, PERF_FEATURE_AUXTRACE,
				     (struct span){ no_entries, sizeof(no_entries) }, err);
}

static bool adapt_meta(struct perf_meta *meta, const struct symbolizer *symbolizer,
		       struct error *err)
{
	vec_for_each(event, &meta->events) {
		const char *name = symbolizer_event_name(symbolizer, *event);

		if (name && !perf_event_set_name(*event, span_of(name), err))
			return false;
		if (survey_unwinds(symbolizer_survey(symbolizer), *event))
			forget_dump(&(*event)->attr);
		if ((*event)->attr.type == PERF_TYPE_TRACEPOINT &&
		    !meta->features[PERF_FEATURE_TRACING_DATA].size &&
		    !disguise_tracepoint(*event, err))
			return false;
	}
	return (!meta->features[PERF_FEATURE_AUXTRACE].data || set_empty_trace_index(meta, err)) &&
	       stamp_set(meta, err);
}

bool publisher_init(struct publisher *publisher, struct symbolizer *symbolizer,
		    const char *folder_of, int like, struct error *err)
{
	const struct survey *survey = symbolizer_survey(symbolizer);

	*publisher =
		(struct publisher){ symbolizer, folder_of, like,
				    .cache = survey->options->no_cache ? NULL : survey->cache };
	return bundle_open(&publisher->bundle, folder_of, err) &&
	       perf_meta_copy(&publisher->meta, perf_reader_meta(survey->reader), err) &&
	       adapt_meta(&publisher->meta, symbolizer, err);
}

void publisher_deinit(struct publisher *publisher)
{
	bundle_close(&publisher->bundle);
	strset_deinit(&publisher->saved);
	perf_meta_deinit(&publisher->meta);
}

void publish_no_more(struct publisher *publisher, const char *path)
{
	struct text *table = &publisher->meta.features[PERF_FEATURE_BUILD_ID];
	struct build_id id;
	const char *listed;

	for (size_t start = 0, end = 0;
	     perf_feature_next_build_id(&publisher->meta, &end, &listed, &id); start = end) {
		if (strcmp(listed, path) == 0) {
			memmove(table->data + start, table->data + end, table->size - end);
			text_truncate(table, table->size - (end - start));
			return;
		}
	}
}

static bool is_in_table(const struct perf_meta *meta, const char *path, const struct build_id *id)
{
	struct build_id listed_id;
	const char *listed;

	for (size_t at = 0; perf_feature_next_build_id(meta, &at, &listed, &listed_id);)
		if (strcmp(listed, path) == 0 && build_id_equal(&listed_id, id))
			return true;
	return false;
}

/* The recording works without the cache for as long as its folder stays where it is. */
static bool publish(struct publisher *publisher, const struct build_id *id, int fd,
		    const char *name, struct error *err)
{
	char source[32];

	snprintf(source, sizeof(source), "/proc/self/fd/%d", fd);
	if (publisher->cache && !buildid_cache_add(publisher->cache, id, source, name, err)) {
		error_hint(err, "perf archive will miss it; keep %s with the recording",
			   publisher->bundle.path);
		cli_report_warning(err);
		publisher->cache = NULL;
	}
	return is_in_table(&publisher->meta, name, id) ||
	       perf_feature_add_build_id(&publisher->meta, name, id, err);
}

bool publish_saved_binary(struct publisher *publisher, const char *path, struct error *err)
{
	uint32_t known = strset_count(&publisher->saved), number;
	AUTO_CLOSE int fd = -1;
	struct bundle_part part;
	struct build_id id;

	if (!strset_intern(&publisher->saved, span_of(path), &number))
		return error_nomem(err);
	if (number < known || !bundle_binary_of_path(path, &part))
		return true;
	fd = bundle_read(&symbolizer_survey(publisher->symbolizer)->bundle, part, err);
	return fd < 0 || !build_id_read(fd, &id) || publish(publisher, &id, fd, path, err);
}

/*
 * perf record keeps only the files that a sample's ip was in, and none under sudo. The others would
 * lose their names with their container, or with the next upgrade.
 */
bool publish_binaries(struct publisher *publisher, struct error *err)
{
	struct used_binary binary;

	for (size_t at = 0; symbolizer_next_binary(publisher->symbolizer, &at, &binary);)
		if (!publish(publisher, &binary.id, binary.fd, binary.path, err))
			return false;
	return true;
}

static struct bundle_part part_for(const struct build_id *id, const char *name)
{
	char hex[BUILD_ID_HEX_SIZE];

	build_id_hex(id, hex);
	return bundle_symbols(hex, name);
}

char *publisher_draft_path(const struct publisher *publisher, const char *name)
{
	return bundle_path(&publisher->bundle,
			   part_for(&(struct build_id){ .size = BUILD_ID_SIZE }, name));
}

bool publish_symbol_file(struct publisher *publisher, struct symfile *symbols, const char *name,
			 bool has_leaves, char **path, struct error *err)
{
	CLEANUP(bundle_file_deinit) struct bundle_file file = { 0 };
	struct build_id id;
	struct note note;

	for (size_t at = 0; symbolizer_next_note(publisher->symbolizer, &at, &note);)
		note_store(symfile_notes(symbols), note);
	symfile_build_id(symbols, &id);
	bundle_close(&publisher->bundle);
	if (!bundle_create(&publisher->bundle, publisher->folder_of, publisher->like, err))
		return false;
	*path = bundle_path(&publisher->bundle, part_for(&id, name));
	if (!*path)
		return error_nomem(err);
	/*
	 * perf archive packs only files that some sample's ip is in, which leaves out interpreted
	 * code. The one exception is a recording with this feature: then it packs them all.
	 */
	if (!has_leaves && !set_empty_trace_index(&publisher->meta, err))
		return false;
	return bundle_file_open(&file, &publisher->bundle, part_for(&id, name), err) &&
	       symfile_write_to(symbols, file.fd, *path, err) && bundle_file_commit(&file, err) &&
	       publish(publisher, &id, file.fd, *path, err);
}
