/* What is known of a recording as a whole: its processes, CPU and clock, and where its files are.
 */
#ifndef PERFMAP_SYMBOLIZE_SURVEY_H
#define PERFMAP_SYMBOLIZE_SURVEY_H

#include "lib/arch/arch.h"
#include "lib/bundle/bundle.h"
#include "lib/perfdata/processes.h"
#include "lib/proc/process.h"
#include "lib/symbolize/clock.h"
#include "lib/symbolize/options.h"

/* Where symbol files are mapped: no process can have anything there, nor is it the kernel's. */
#define SYMBOL_FILES_START ((uint64_t)1 << 60)
#define SYMBOL_FILES_END ((uint64_t)1 << 61)

struct survey {
	const struct symbolizer_options *options;
	const struct perf_reader *reader;
	struct perf_processes processes;

	/* Where things are looked for. Descriptors are -1 for what does not exist. */
	struct bundle bundle;
	int beside; /* the folder that holds the bundle, and the recording */
	int root;
	char *cache; /* perf's, of build ids; may be NULL */
	char boot_id[BOOT_ID_SIZE];
	uid_t owner; /* of the recording */
	bool has_saved_binaries;

	/* The rest is known only when resolving, from survey_finish() on. */
	const struct arch *arch; /* NULL if we cannot unwind for its CPU */
	struct recording_clock clock;
	uint64_t first_sample_time;
	uint64_t last_time;
	bool has_registers;
	bool was_resolved;
	bool by_perfmap_record; /* which has started the generators, and told of their failures */

	bool partial; /* some input was unusable, and that has been said */
	bool failed;
	struct error failure;
};

/* Deinit it also after a failure. */
bool survey_init(struct survey *survey, const struct perf_reader *reader,
		 const struct symbolizer_options *options, struct error *err);
void survey_deinit(struct survey *survey);

bool survey_take(struct survey *survey, const struct perf_record *record, struct error *err);
bool survey_finish(struct survey *survey, struct error *err);

/* Whether the event's stack dumps are unwound by us, and so need not be kept. */
bool survey_unwinds(const struct survey *survey, const struct perf_event *event);

/* Tells the user of a problem that costs only some names. */
void survey_warn(const struct survey *survey, const struct error *problem);

/*
 * For work on frames, which is too hot to check at each step: symbolize() fails after this sample.
 * NULL stands for a lack of memory.
 */
void survey_fail(struct survey *survey, const struct error *err);

#endif
