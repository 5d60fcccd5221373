#include "lib/symbolize/sources/target.h"

#include "lib/proc/maps.h"

#include <fcntl.h>

void target_free(struct target *target)
{
	if (!target)
		return;
	vec_deinit(&target->sources);
	process_close(&target->live);
	close_pointee(&target->own_root);
	free(target->cwd);
	free(target);
}

/* Addresses are random, so the vDSO's tells the recorded program from a later owner of its PID. */
static bool is_the_recorded_one(const struct process *live, const struct perf_process *process)
{
	CLEANUP(mappings_deinit) struct mappings mappings = { 0 };
	struct perf_period period = process->life;
	struct error ignored;

	if (!mappings_read(&mappings, live, &ignored))
		return false;
	vec_for_each(mapping, &mappings) {
		const struct perf_mapping *recorded;

		if (strcmp(mapping->path, "[vdso]") != 0)
			continue;
		recorded = perf_process_mapping(process, mapping->start, TIME_NEVER - 1, &period);
		return recorded && strcmp(recorded->path, mapping->path) == 0;
	}
	return false;
}

static void find_live_process(struct target *target)
{
	const struct perf_process *process = target->process;
	char cwd[PATH_MAX];
	struct error ignored;
	ssize_t size;

	if (process->life.until != TIME_NEVER || !process->pid || process->pid > INT_MAX ||
	    !process_open(&target->live, (pid_t)process->pid, &ignored))
		return;
	if (!is_the_recorded_one(&target->live, process)) {
		process_close(&target->live);
		return;
	}
	if (!process_shares_namespace(&target->live, "mnt"))
		target->own_root =
			openat(target->live.dir, "root", O_PATH | O_DIRECTORY | O_CLOEXEC);
	size = readlinkat(target->live.dir, "cwd", cwd, sizeof(cwd));
	if (size > 0)
		target->cwd = strndup(cwd, (size_t)size);
}

struct target *target_of(struct sources *sources, struct perf_process *process)
{
	struct target *target;
	struct error err;

	if (likely(process && process->user))
		return process->user;
	target = process ? malloc(sizeof(*target)) : NULL;
	if (!target) {
		survey_fail(sources->survey, NULL);
		return NULL;
	}
	*target = (struct target){ .process = process,
				   .layout = ++sources->last_layout,
				   .own_root = -1 };
	process->user = target;
	if (!sources->survey->options->resolving)
		return target;
	find_live_process(target);
	if (!search_sources(sources, target, &err))
		survey_fail(sources->survey, &err);
	return target;
}

static struct target *parent_of(struct sources *sources, const struct target *target)
{
	return target->process->parent ? target_of(sources, target->process->parent) : NULL;
}

static bool find_in(const struct sources *sources, const struct target *target,
		    struct source *source, uint64_t address, uint64_t time, struct hit *hit,
		    struct perf_period *period)
{
	struct residence place =
		timeline_find(source->timeline, address, source_time(source, time));

	if (!source->timeless) {
		period->from = MAX(period->from, place.from);
		period->until = MIN(period->until, place.until);
		/* What was logged before an exec went with the old program. */
		if (sources->survey->clock.fit == CLOCK_FIT_EXACT &&
		    place.from < target->process->life.from)
			return false;
	}
	hit->source = source;
	hit->place = place;
	return place.code;
}

static enum fate why_not_in(const struct source *source, uint64_t time)
{
	switch (timeline_logging(source->timeline, source_time(source, time))) {
	case LOGGING_NOT_YET:
		return FATE_NOT_YET;
	case LOGGING_STOPPED:
		return FATE_STOPPED;
	default:
		return FATE_NOT_LISTED;
	}
}

/* Sets `*logging` if a journal was watching, so that what it lacks was not there. */
static bool find_own(const struct sources *sources, const struct target *target, uint64_t address,
		     uint64_t time, struct hit *hit, struct perf_period *period, bool *logging)
{
	vec_for_each(source, &target->sources) {
		enum fate why_not;

		if (find_in(sources, target, *source, address, time, hit, period))
			return true;
		why_not = why_not_in(*source, time);
		*logging |= (*source)->kind == SOURCE_JOURNAL && why_not == FATE_NOT_LISTED;
		if (*logging || hit->why_not == FATE_NO_SOURCE)
			hit->why_not = *logging ? FATE_NOT_LISTED : why_not;
	}
	return false;
}

bool target_find(struct sources *sources, struct target *target, uint64_t address, uint64_t time,
		 struct hit *hit, struct perf_period *period)
{
	struct perf_period at_fork = *period;
	bool logging = false;

	hit->why_not = FATE_NO_SOURCE;
	for (; target && !logging; target = parent_of(sources, target)) {
		if (find_own(sources, target, address, time, hit, period, &logging))
			return true;
		time = target->process->life.from;
		period = &at_fork;
	}
	return false;
}

bool target_outgrew_map(struct sources *sources, struct target *target)
{
	while (target && !target->sources.count && !target->has_stale_map)
		target = parent_of(sources, target);
	return target;
}

struct source *target_journal(struct sources *sources, struct target *target,
			      const struct runtime *runtime, uint64_t *time)
{
	for (; target; target = parent_of(sources, target)) {
		vec_for_each(each, &target->sources) {
			struct source *source = *each;
			uint64_t then = source_time(source, *time);

			if (source->kind == SOURCE_JOURNAL && source->runtime == runtime &&
			    timeline_logging(source->timeline, then) == LOGGING_ON) {
				*time = then;
				return source;
			}
		}
		*time = target->process->life.from;
	}
	return NULL;
}

struct source *target_source_of(const struct target *target, const struct runtime *runtime)
{
	vec_for_each(source, &target->sources)
		if ((*source)->runtime == runtime)
			return *source;
	return NULL;
}
