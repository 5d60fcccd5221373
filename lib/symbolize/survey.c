#include "lib/symbolize/survey.h"

#include "lib/base/file.h"
#include "lib/perfdata/features.h"
#include "lib/perfdata/sample.h"
#include "lib/symbolize/stamp.h"

#include <fcntl.h>
#include <libgen.h>
#include <sys/utsname.h>

#define DUMP_FIELDS (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)

static int open_folder(const char *path)
{
	return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

bool survey_init(struct survey *survey, const struct perf_reader *reader,
		 const struct symbolizer_options *options, struct error *err)
{
	const char *recording = options->folder_of ? options->folder_of : options->path;
	AUTO_FREE char *folder = NULL;
	struct error ignored;
	struct stat input;

	*survey = (struct survey){ .options = options,
				   .reader = reader,
				   .bundle.fd = -1,
				   .beside = -1,
				   .root = open_folder("/"),
				   .cache = buildid_cache_folder(),
				   .first_sample_time = UINT64_MAX };
	survey->owner =
		options->path && stat(options->path, &input) == 0 ? input.st_uid : geteuid();
	read_boot_id(survey->boot_id, &ignored);
	if (file_is_standard(recording))
		return true;
	if (!bundle_open(&survey->bundle, recording, err))
		return false;
	survey->has_saved_binaries =
		(options->resolving || stamp_is_set(perf_reader_meta(reader))) &&
		bundle_has(&survey->bundle, bundle_binaries());
	folder = strdup(survey->bundle.path);
	survey->beside = folder ? open_folder(dirname(folder)) : -1;
	return true;
}

void survey_deinit(struct survey *survey)
{
	perf_processes_deinit(&survey->processes);
	bundle_close(&survey->bundle);
	close_pointee(&survey->beside);
	close_pointee(&survey->root);
	free(survey->cache);
}

bool survey_take(struct survey *survey, const struct perf_record *record, struct error *err)
{
	const struct perf_meta *meta = perf_reader_meta(survey->reader);
	uint64_t time;

	if (!perf_processes_take(&survey->processes, meta, record, err))
		return false;
	if (!survey->options->resolving)
		return perf_processes_settle(&survey->processes, meta, err);
	time = perf_record_time(meta, record);
	if (record->type == PERF_RECORD_SAMPLE)
		survey->first_sample_time = MIN(survey->first_sample_time, time);
	survey->last_time = MAX(survey->last_time, time);
	return true;
}

/* A recording that has lost its features is taken to be of this machine's kind. */
static const struct arch *arch_of(const struct perf_meta *meta)
{
	const char *name = perf_feature_string(meta, PERF_FEATURE_ARCH);
	struct utsname ours;

	return arch_named(!name && uname(&ours) == 0 ? ours.machine : name);
}

/*
 * People put journals into the folder too, but they do not drive perf through a descriptor.
 * perf 7.2 saves none of its options, and then the folder has to do.
 */
static bool is_by_perfmap_record(const struct survey *survey, const struct perf_meta *meta)
{
	static const char option[] = "--control=fd:", record[] = "record";
	const struct span command = text_span(&meta->features[PERF_FEATURE_CMDLINE]);

	return (memmem(command.data, command.size, option, strlen(option)) ||
		!memmem(command.data, command.size, record, sizeof(record))) &&
	       bundle_has(&survey->bundle, bundle_journal(""));
}

bool survey_finish(struct survey *survey, struct error *err)
{
	const struct perf_meta *meta = perf_reader_meta(survey->reader);

	if (!perf_processes_settle(&survey->processes, meta, err))
		return false;
	survey->arch = arch_of(meta);
	survey->clock = clock_of_recording(meta, survey->last_time);
	survey->by_perfmap_record = is_by_perfmap_record(survey, meta);
	survey->was_resolved = stamp_is_set(meta);
	vec_for_each(mapping, &survey->processes.mappings)
		if ((*mapping)->start >= SYMBOL_FILES_START && (*mapping)->start < SYMBOL_FILES_END)
			survey->was_resolved = true;
	vec_for_each(event, &meta->events)
		if (survey->arch && (*event)->attr.sample_type & PERF_SAMPLE_REGS_USER)
			survey->has_registers = true;
	return true;
}

bool survey_unwinds(const struct survey *survey, const struct perf_event *event)
{
	return survey->arch && (event->attr.sample_type & DUMP_FIELDS) == DUMP_FIELDS;
}

void survey_warn(const struct survey *survey, const struct error *problem)
{
	if (survey->options->warn)
		survey->options->warn(problem);
}

void survey_fail(struct survey *survey, const struct error *err)
{
	if (survey->failed)
		return;
	survey->failed = true;
	if (err)
		survey->failure = *err;
	else
		error_nomem(&survey->failure);
}
