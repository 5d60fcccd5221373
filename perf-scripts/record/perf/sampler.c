#include "perf-scripts/record/perf/sampler.h"

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/bundle/tree.h"
#include "lib/cli/message.h"

#define MOST_ADJUSTMENTS 6
#define MOST_RESTARTS 2

void sampler_choose(struct sampler *sampler)
{
	sampler->sampling = sampling_choose(sampler->settings, sampler->targets,
					    files_free_space(sampler->files->parent));
	if (sampler->events.count)
		sampler->sampling.events = &sampler->events;
}

static bool choose_allocation_event(struct sampler *sampler, struct error *err)
{
	for (size_t i = 0; runtimes[i]; i++)
		if (runtimes[i]->allocation_event &&
		    (targets_runtimes(sampler->targets) & runtimes[i]->id))
			return runtimes[i]->allocation_event(sampler->targets, &sampler->events,
							     err);
	return error_set(err, "--alloc: no target has a runtime whose allocations can be sampled");
}

bool sampler_init(struct sampler *sampler, const struct settings *settings,
		  const struct files *files, struct targets *targets, struct error *err)
{
	*sampler = (struct sampler){ .settings = settings, .files = files, .targets = targets };
	if (settings->alloc && !choose_allocation_event(sampler, err))
		return false;
	sampler_choose(sampler);
	return true;
}

void sampler_deinit(struct sampler *sampler)
{
	perf_deinit(&sampler->perf);
	words_deinit(&sampler->events);
}

/* A user who delays or controls perf decides when it samples. */
static bool is_disabled(const struct sampler *sampler)
{
	return sampler->starts_disabled && !sampler->settings->perf.delay &&
	       !sampler->settings->perf.control;
}

void sampler_words(const struct sampler *sampler, struct words *out)
{
	CLEANUP(text_deinit) struct text pids = { 0 };

	sampling_add_options(out, sampler->settings, &sampler->sampling);
	/* Root's cache would be of no use to the caller, and an endless run must fill none. */
	if (sampler->settings->sudo || sampler->settings->windows.length)
		words_add(out, "--no-buildid-cache");
	if (is_disabled(sampler))
		words_add(out, "--delay=-1");
	if (sampler->settings->perf.own_targets)
		return;
	vec_for_each(target, &sampler->targets->all)
		if (!target->refused)
			text_printf(&pids, "%s%d", pids.size ? "," : "", target->process.pid);
	words_add(out, "-p");
	words_add(out, pids.size ? pids.data : "PID_OF_COMMAND");
	out->failed |= pids.failed;
}

static bool has_lost_a_target(const struct targets *targets)
{
	vec_for_each(target, &targets->all)
		if (!process_is_alive(&target->process))
			return true;
	return false;
}

static bool may_sample_any(const struct targets *targets)
{
	vec_for_each(target, &targets->all)
		if (sampling_is_allowed(target->process.pid, false))
			return true;
	return false;
}

/* For one process of another user, such as a sudo in a tree, perf gives up on them all. */
static bool leave_out_refused(struct sampler *sampler)
{
	bool found = false;

	if (sampler->settings->perf.own_targets || !may_sample_any(sampler->targets))
		return false;
	vec_for_each(target, &sampler->targets->all) {
		if (target->refused || sampling_is_allowed(target->process.pid, false))
			continue;
		cli_say("%d (%s): left out: the kernel does not permit this user to sample it\n"
			"  run perfmap-record --sudo",
			target->process.pid, target->process.name);
		target->refused = found = true;
		sampler->targets->missed_one |= target->named;
	}
	return found;
}

/* Says whether another try might go better. */
static bool adjust(struct sampler *sampler, const struct error *failure)
{
	if (has_lost_a_target(sampler->targets)) {
		targets_refresh(sampler->targets);
		return sampler->targets->all.count > 0;
	}
	/* Some builds of perf have no zstd. */
	if (sampler->misused && sampler->sampling.compresses) {
		sampler->sampling.compresses = false;
		return true;
	}
	if (sampler->misused)
		return false;
	if (failure->code == ESRCH)
		return true;
	if (failure->code == EACCES)
		return leave_out_refused(sampler);
	/* The user's other recordings count against the memory that this one may lock. */
	if (failure->code == ENOMEM)
		return !sampler->settings->perf.ring && sampling_shrink_ring(&sampler->sampling);
	/* Some builds of perf have no tracepoints. */
	if (!sampler->settings->off_cpu || !sampler->sampling.tracepoints)
		return false;
	sampler->sampling.tracepoints = false;
	return true;
}

/* Some options make perf write under other names too. */
void sampler_discard(struct sampler *sampler)
{
	AUTO_CLOSEDIR DIR *scratch = NULL;

	perf_deinit(&sampler->perf);
	scratch = file_list_folder(sampler->files->scratch, ".");
	for (const struct dirent *entry; scratch && (entry = readdir(scratch));)
		if (entry->d_name[0] != '.')
			tree_remove(sampler->files->scratch, entry->d_name);
}

static bool start(struct sampler *sampler, bool is_trial, struct error *err)
{
	for (int adjustments = 0; sampler->targets->all.count; adjustments++) {
		CLEANUP(words_deinit) struct words words = { 0 };

		sampler_words(sampler, &words);
		if (is_trial)
			words_add(&words, "--no-buildid");
		if (perf_start(&sampler->perf, &words, sampler->files->scratch, FILES_RAW_NAME,
			       !sampler->settings->perf.control, err))
			return true;
		sampler_discard(sampler);
		sampler->misused = err->code == EINVAL;
		if ((adjustments == MOST_ADJUSTMENTS || !adjust(sampler, err)) &&
		    sampler->targets->all.count)
			return sampler->settings->alloc && !err->code &&
			       error_hint(
				       err,
				       "--alloc needs a free hardware breakpoint, which some virtual machines lack");
	}
	return error_set(err, "no process is left to record");
}

bool sampler_try(struct sampler *sampler, struct error *err)
{
	bool started = start(sampler, true, err);

	sampler_discard(sampler);
	return started;
}

/* A child that is born after we list the targets, and before perf opens its events, has none. */
bool sampler_start(struct sampler *sampler, struct error *err)
{
	const struct settings *settings = sampler->settings;

	targets_refresh(sampler->targets);
	for (int restarts = 0;; restarts++) {
		size_t known = sampler->targets->ever_added;

		if (!start(sampler, false, err))
			return false;
		/*
		 * A library that is loaded meanwhile would otherwise never be known. But this can
		 * leave the breakpoint of --alloc on, and then every allocation traps.
		 */
		if (is_disabled(sampler) && !settings->alloc)
			perf_enable_tracking(&sampler->perf);
		targets_refresh(sampler->targets);
		if (sampler->targets->ever_added == known || restarts == MOST_RESTARTS ||
		    settings->perf.own_targets || settings->perf.several_files)
			return true;
		sampler_discard(sampler);
	}
}

bool sampler_enable(struct sampler *sampler, struct error *err)
{
	if (is_disabled(sampler) && !sampler->settings->perf.clock)
		sampler->enabled_at = monotonic_ns();
	return !is_disabled(sampler) || perf_enable(&sampler->perf) ||
	       error_set(err, "perf record ended before the recording began");
}
