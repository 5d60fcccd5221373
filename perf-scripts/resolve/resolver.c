#include "perf-scripts/resolve/resolver.h"

#include "lib/perfdata/features.h"
#include "lib/perfdata/records.h"
#include "lib/sourcemap/sourcemap.h"
#include "perf-scripts/resolve/lua.h"
#include "perf-scripts/resolve/mark.h"

#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#define RECORDS_PER_PROGRESS 4096

static int open_folder(const char *path)
{
	return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

static void find_places(struct resolver *resolver)
{
	AUTO_FREE char *copy = strdup(resolver->folder);
	struct error ignored;
	struct stat input;

	resolver->root = open_folder("/");
	resolver->folder_fd = open_folder(resolver->folder);
	resolver->beside_fd = copy ? open_folder(dirname(copy)) : -1;
	resolver->has_saved_binaries = faccessat(resolver->folder_fd, "binaries", F_OK, 0) == 0;
	resolver->cache = buildid_cache_folder();
	resolver->owner = stat(resolver->options->input, &input) == 0 ? input.st_uid : geteuid();
	read_boot_id(resolver->boot_id, &ignored);
}

bool resolver_init(struct resolver *resolver, const struct options *options, const char *folder,
		   struct error *err)
{
	*resolver = (struct resolver){ .options = options,
				       .folder = folder,
				       .first_sample_time = TIME_NEVER };
	progress_init(&resolver->progress);
	find_places(resolver);
	resolver->sites = calloc(SITE_CACHE_SIZE, sizeof(*resolver->sites));
	if (!resolver->sites)
		return error_nomem(err);
	resolver->reader = perf_reader_open_seekable(options->input, err);
	return resolver->reader &&
	       catalog_init(&resolver->catalog, options->keep_tiers, !options->no_source_maps, err);
}

void resolver_deinit(struct resolver *resolver)
{
	if (!resolver->options)
		return;
	progress_deinit(&resolver->progress);
	lua_free(resolver->lua);
	free(resolver->sites);
	catalog_deinit(&resolver->catalog);
	binaries_deinit(&resolver->binaries);
	vec_for_each(saved, &resolver->saved_journals)
		free(saved->path);
	vec_deinit(&resolver->saved_journals);
	u64map_deinit(&resolver->saved_by_pid);
	vec_for_each(source, &resolver->sources)
		source_free(*source);
	vec_deinit(&resolver->sources);
	vec_deinit(&resolver->given);
	vec_for_each(process, &resolver->processes.all)
		target_free((*process)->user);
	perf_processes_deinit(&resolver->processes);
	free(resolver->cache);
	close_pointee(&resolver->root);
	close_pointee(&resolver->folder_fd);
	close_pointee(&resolver->beside_fd);
	perf_reader_close(resolver->reader);
}

void resolver_fail(struct resolver *resolver, const struct error *err)
{
	if (resolver->failed)
		return;
	resolver->failed = true;
	if (err)
		resolver->failure = *err;
	else
		error_nomem(&resolver->failure);
}

static bool read_processes(struct resolver *resolver, struct error *err)
{
	struct perf_reader *reader = resolver->reader;
	const struct perf_meta *meta = perf_reader_meta(reader);
	struct perf_record record;
	enum perf_read result;

	for (uint64_t count = 1;
	     (result = perf_reader_next(reader, &record, err)) == PERF_READ_RECORD; count++) {
		uint64_t time = perf_record_time(meta, &record);

		if (record.type == PERF_RECORD_SAMPLE)
			resolver->first_sample_time = MIN(resolver->first_sample_time, time);
		resolver->last_time = MAX(resolver->last_time, time);
		resolver->totals.lost += perf_lost_count(&record);
		if (!perf_processes_take(&resolver->processes, meta, &record, err))
			return false;
		if (count % RECORDS_PER_PROGRESS == 0)
			progress_bytes(&resolver->progress, "reading", perf_reader_position(reader),
				       perf_reader_total(reader));
	}
	if (result == PERF_READ_CUT) {
		cli_say("%s\n  what it holds is resolved", err->text);
		resolver->partial = true;
	}
	return result != PERF_READ_FAILED && perf_processes_settle(&resolver->processes, meta, err);
}

/* A recording that has lost its features is taken to be of this machine's kind. */
static bool is_of_x86_64(const struct perf_meta *meta)
{
	const char *arch = perf_feature_string(meta, PERF_FEATURE_ARCH);
	struct utsname ours;

	if (!arch && uname(&ours) == 0)
		arch = ours.machine;
	return arch && strcmp(arch, "x86_64") == 0;
}

static void study_meta(struct resolver *resolver)
{
	const struct perf_meta *meta = perf_reader_meta(resolver->reader);

	resolver->was_resolved = mark_is_set(meta);

	resolver->is_x86_64 = is_of_x86_64(meta);
	resolver->clock = clock_of_recording(meta, resolver->last_time);
	vec_for_each(event, &meta->events)
		if (resolver->is_x86_64 && (*event)->attr.sample_type & PERF_SAMPLE_REGS_USER)
			resolver->has_registers = true;
}

/* Symbol files that an earlier run has mapped stay where they are. */
static void make_way_for_earlier_run(struct resolver *resolver)
{
	struct catalog *catalog = &resolver->catalog;

	vec_for_each(mapping, &resolver->processes.mappings) {
		uint64_t start = (*mapping)->start, all = LANGUAGE_COUNT * SYMFILE_SPAN;

		if (start >= catalog->base && start < CATALOG_END) {
			catalog->base += ((start - catalog->base) / all + 1) * all;
			resolver->was_resolved = true;
		}
	}
}

bool resolver_survey(struct resolver *resolver, struct error *err)
{
	if (!read_processes(resolver, err))
		return false;
	study_meta(resolver);
	make_way_for_earlier_run(resolver);
	if (resolver->catalog.sourcemaps)
		sourcemaps_set_store(resolver->catalog.sourcemaps,
				     (struct script_store){ .folder = resolver->folder,
							    .folder_fd = resolver->folder_fd,
							    .recording = resolver->last_time,
							    .may_add = resolver->keeps_scripts });
	resolver->lua = lua_new(resolver, err);
	return resolver->lua && search_prepare(resolver, err);
}
