#include "perf-scripts/resolve/publish.h"

#include "lib/perfdata/features.h"
#include "perf-scripts/resolve/chain.h"
#include "perf-scripts/resolve/mark.h"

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

static bool adapt_meta(struct perf_meta *meta, const struct resolver *resolver, struct error *err)
{
	vec_for_each(event, &meta->events) {
		if (chain_replaces_dump(resolver, *event))
			forget_dump(&(*event)->attr);
		if ((*event)->attr.type == PERF_TYPE_TRACEPOINT &&
		    !meta->features[PERF_FEATURE_TRACING_DATA].size &&
		    !disguise_tracepoint(*event, err))
			return false;
	}
	return (!meta->features[PERF_FEATURE_AUXTRACE].data || set_empty_trace_index(meta, err)) &&
	       mark_set(meta, err);
}

bool publisher_init(struct publisher *publisher, struct resolver *resolver, const char *folder,
		    struct error *err)
{
	const struct build_id unknown = { .size = BUILD_ID_SIZE };

	*publisher = (struct publisher){ .resolver = resolver, .folder = folder };
	for (enum language language = 0; language < LANGUAGE_COUNT; language++) {
		publisher->paths[language] =
			symfile_path(folder, &unknown, catalog_file_name(language));
		if (!publisher->paths[language])
			return error_errno(err, "%s", folder);
	}
	return perf_meta_copy(&publisher->meta, perf_reader_meta(resolver->reader), err) &&
	       adapt_meta(&publisher->meta, resolver, err);
}

void publisher_deinit(struct publisher *publisher)
{
	for (size_t i = 0; i < LANGUAGE_COUNT; i++)
		free(publisher->paths[i]);
	strset_deinit(&publisher->saved);
	perf_meta_deinit(&publisher->meta);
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
static bool publish(struct publisher *publisher, const struct build_id *id, const char *source,
		    const char *name, struct error *err)
{
	const char *cache = publisher->resolver->cache;

	if (cache && !publisher->cache_failed && !buildid_cache_add(cache, id, source, name, err)) {
		error_hint(err, "perf archive will miss it; keep %s with the recording",
			   publisher->folder);
		cli_report_warning(err);
		publisher->cache_failed = true;
	}
	return is_in_table(&publisher->meta, name, id) ||
	       perf_feature_add_build_id(&publisher->meta, name, id, err);
}

bool publish_saved_binary(struct publisher *publisher, const char *path, struct error *err)
{
	uint32_t known = strset_count(&publisher->saved), number;
	AUTO_CLOSE int fd = -1;
	struct build_id id;

	if (!strset_intern(&publisher->saved, span_of(path), &number))
		return error_nomem(err);
	if (number < known)
		return true;
	fd = open_regular(publisher->resolver->root, path, err);
	return fd < 0 || !build_id_read(fd, &id) || publish(publisher, &id, path, path, err);
}

/*
 * perf record keeps only the files that a sample's ip was in, and none under sudo. The others would
 * lose their names with their container, or with the next upgrade.
 */
static bool publish_binaries(struct publisher *publisher, struct error *err)
{
	vec_for_each(each, &publisher->resolver->binaries.all) {
		const struct binary *binary = *each;
		const char *path = binary->recorded->path;
		char source[32];

		if (!binary->found || binary->is_saved || !binary->build_id.size || *path != '/')
			continue;
		snprintf(source, sizeof(source), "/proc/self/fd/%d", binary->symbols.file.fd);
		if (!publish(publisher, &binary->build_id, source, path, err))
			return false;
	}
	return true;
}

static bool publish_symbol_file(struct publisher *publisher, enum language language,
				struct error *err)
{
	char **path = &publisher->paths[language];
	struct build_id id;

	free(*path);
	*path = NULL;
	return symfile_write(publisher->resolver->catalog.files[language], publisher->folder,
			     catalog_file_name(language), &id, path, err) &&
	       publish(publisher, &id, *path, *path, err);
}

bool publish_files(struct publisher *publisher, unsigned int languages, unsigned int leaves,
		   struct error *err)
{
	for (enum language language = 0; language < LANGUAGE_COUNT; language++)
		if (languages >> language & 1 && !publish_symbol_file(publisher, language, err))
			return false;
	/*
	 * perf archive packs only files that some sample's ip is in, which leaves out interpreted
	 * JavaScript. The one exception is a recording with this feature: then it packs them all.
	 */
	if (languages & ~leaves && !set_empty_trace_index(&publisher->meta, err))
		return false;
	return publish_binaries(publisher, err);
}
