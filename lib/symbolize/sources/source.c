#include "lib/symbolize/sources/source.h"

#include "lib/base/clock.h"

#include <fcntl.h>

struct reading {
	const struct sources *sources;
	const struct open_runtime *runtime;
	struct source *source;
	struct input *in;
	struct line_tally tally;
};

static void source_free(struct source *source)
{
	if (!source)
		return;
	timeline_free(source->timeline);
	jitdump_close(&source->dump);
	free(source->known);
	free(source->name);
	free(source);
}

void sources_deinit(struct sources *sources)
{
	vec_for_each(saved, &sources->saved)
		free(saved->name);
	vec_for_each(source, &sources->all)
		source_free(*source);
	vec_deinit(&sources->saved);
	vec_deinit(&sources->all);
	vec_deinit(&sources->given);
	u64map_deinit(&sources->saved_by_pid);
	u64map_deinit(&sources->perf_maps);
}

static bool visit_record(void *context, const struct journal_record *record, struct error *err)
{
	const struct reading *reading = context;
	const struct open_runtime *owner = reading->runtime;
	struct source *source = reading->source;
	struct span fields = record->fields;

	if (span_is(record->kind, "start")) {
		source->last_start = MAX(source->last_start, record->time);
	} else if (span_is(record->kind, "stop") && record->time >= source->last_stop) {
		struct span reason = span_cut(&fields, '\t');

		source->last_stop = record->time;
		snprintf(source->stop_reason, sizeof(source->stop_reason), "%.*s",
			 SPAN_ARGS(reason));
	}
	return !owner || !owner->runtime->take_record ||
	       owner->runtime->take_record(owner->state, source, record, err);
}

static bool read_journal(struct reading *reading, struct error *err)
{
	const struct survey *survey = reading->sources->survey;
	struct source *source = reading->source;
	struct journal_owner *owner = &source->owner;

	source->kind = SOURCE_JOURNAL;
	source->size = reading->in->size;
	if (!journal_read_header(reading->in, owner, err))
		return false;
	reading->runtime = runtimes_named(reading->sources->runtimes, owner->runtime);
	source->runtime = reading->runtime ? reading->runtime->runtime : NULL;
	source->timeless = survey->clock.fit == CLOCK_FIT_UNKNOWN ||
			   (survey->clock.fit == CLOCK_FIT_MEASURED &&
			    strcmp(owner->boot_id, survey->boot_id) != 0);
	owner->clock_offset = (int64_t)((uint64_t)owner->clock_offset + survey->clock.ahead);
	owner->created += (uint64_t)survey->clock.ahead;
	source->process_start =
		owner->start_ticks * (NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK)) +
		(uint64_t)survey->clock.ahead;
	return journal_read(reading->in, owner, source->timeline,
			    (struct journal_visitor){ visit_record, reading }, &reading->tally,
			    err);
}

static bool read_jitdump(struct reading *reading, int64_t process_ahead, bool *damaged,
			 struct error *err)
{
	const struct recording_clock *clock = &reading->sources->survey->clock;
	struct source *source = reading->source;
	int fd;

	source->kind = SOURCE_JITDUMP;
	if (!reading->in->size || lseek(reading->in->fd, 0, SEEK_SET) != 0)
		return error_set(err, "%s: a jitdump cannot be read from a pipe", source->name);
	fd = fcntl(reading->in->fd, F_DUPFD_CLOEXEC, 0);
	if (fd < 0)
		return error_errno(err, "%s", source->name);
	if (!jitdump_open(&source->dump, fd, source->name, err))
		return false;
	source->timeless = clock->fit == CLOCK_FIT_UNKNOWN || source->dump.counts_cycles;
	/* A writer that still runs has its last record in a buffer. */
	if (jitdump_read(&source->dump, clock->ahead - process_ahead, source->timeline, err) ||
	    err->code == ENODATA)
		return true;
	if (err->code == ENOMEM)
		return false;
	survey_warn(reading->sources->survey, err);
	*damaged = true;
	return true;
}

static bool read_any(struct reading *reading, int64_t process_ahead, bool *damaged,
		     struct error *err)
{
	struct input *in = reading->in;
	struct span start;

	if (!input_fill(in, 32, err))
		return false;
	start = (struct span){ (const char *)in->window.at, cursor_left(&in->window) };
	if (jitdump_has_magic(start))
		return read_jitdump(reading, process_ahead, damaged, err);
	span_skip(&start, "\xef\xbb\xbf");
	if (span_starts(start, JOURNAL_MAGIC))
		return read_journal(reading, err);
	reading->source->kind = SOURCE_MAP;
	reading->source->timeless = true;
	return map_read(in, reading->source->timeline, &reading->tally, err);
}

static struct source *add_source(struct sources *sources, const char *name)
{
	struct source *source = calloc(1, sizeof(*source));

	if (source && (source->name = strdup(name)) && (source->timeline = timeline_new()) &&
	    vec_push(&sources->all, source))
		return source;
	source_free(source);
	return NULL;
}

static bool seal(const struct sources *sources, struct source *source, struct error *err)
{
	if (!timeline_seal(source->timeline, err))
		return false;
	vec_for_each(each, sources->runtimes)
		if (!source->runtime && each->runtime->owns && each->runtime->owns(source))
			source->runtime = each->runtime;
	source->known = calloc(timeline_count(source->timeline) + 1ULL, sizeof(*source->known));
	return source->known || error_nomem(err);
}

struct source *sources_read(struct sources *sources, struct input *in, int64_t process_ahead,
			    bool *damaged, struct error *err)
{
	struct source *source = add_source(sources, in->name);
	struct reading reading = { .sources = sources, .source = source, .in = in };

	if (!source) {
		error_nomem(err);
		return NULL;
	}
	if (!read_any(&reading, process_ahead, damaged, err) || !seal(sources, source, err))
		return NULL;
	if (!line_tally_is_clean(&reading.tally, source->name, err)) {
		survey_warn(sources->survey, err);
		*damaged = true;
	}
	return source;
}

struct source *sources_read_leniently(struct sources *sources, struct input *in)
{
	struct source *source = add_source(sources, in->name);
	struct line_tally tally = { 0 };
	struct error ignored;

	if (!source)
		return NULL;
	source->kind = SOURCE_MAP;
	source->timeless = true;
	map_read(in, source->timeline, &tally, &ignored);
	return seal(sources, source, &ignored) ? source : NULL;
}

/* Without a common clock, the best guess is what was there when logging ended. */
uint64_t source_time(const struct source *source, uint64_t time)
{
	if (!source->timeless)
		return time;
	return source->last_stop > source->last_start ? source->last_stop - 1 : TIME_NEVER - 1;
}
