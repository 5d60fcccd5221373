#include "perf-scripts/record/sampler.h"

#include "lib/cli/message.h"
#include "perf-scripts/record/costs.h"
#include "perf-scripts/record/selection.h"

#include <sys/stat.h>

#define MOST_ADJUSTMENTS 6
#define MOST_RESTARTS 2

void sampler_init(struct sampler *sampler, const struct settings *settings,
		  const struct files *files, struct targets *targets)
{
	unsigned int runtimes = selection_runtimes(targets);

	*sampler = (struct sampler){
		.settings = settings,
		.files = files,
		.targets = targets,
		.sampling = sampling_choose(settings, runtimes, files_free_space(files)),
	};
	warn_of_costs(settings, runtimes);
}

/* Samples taken before the walker is attached would lack their Lua stacks. */
static bool starts_disabled(const struct sampler *sampler)
{
	return (targets_runtimes(sampler->targets) & RUNTIME_LUAJIT) &&
	       !sampler->settings->perf.delay && !sampler->settings->perf.control;
}

void sampler_words(const struct sampler *sampler, struct words *out)
{
	CLEANUP(text_deinit) struct text pids = { 0 };

	sampling_add_options(out, sampler->settings, &sampler->sampling);
	/* Root's cache would be of no use to the caller; perfmap-resolve fills theirs. */
	if (sampler->settings->sudo)
		words_add(out, "--no-buildid-cache");
	if (starts_disabled(sampler))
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
		sampler->missed_one |= target->named;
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

static bool start(struct sampler *sampler, const char *output, bool is_trial, struct error *err)
{
	for (int adjustments = 0; sampler->targets->all.count; adjustments++) {
		CLEANUP(words_deinit) struct words words = { 0 };

		sampler_words(sampler, &words);
		sampler->disabled = starts_disabled(sampler);
		if (is_trial)
			words_add(&words, "--no-buildid");
		if (perf_start(&sampler->perf, &words, output, !sampler->settings->perf.control,
			       err))
			return true;
		remove_tree(output);
		sampler->misused = err->code == EINVAL;
		if ((adjustments == MOST_ADJUSTMENTS || !adjust(sampler, err)) &&
		    sampler->targets->all.count)
			return false;
	}
	return error_set(err, "no process is left to record");
}

/* In a folder of its own, since some options make perf write under other names too. */
bool sampler_try(struct sampler *sampler, struct error *err)
{
	AUTO_FREE char *folder = files_part(sampler->files, "trial");
	AUTO_FREE char *output = files_part(sampler->files, "trial/perf.data");
	bool started;

	if (!folder || !output)
		return error_nomem(err);
	remove_tree(folder);
	if (mkdir(folder, 0700) != 0)
		return error_errno(err, "cannot write in %s", sampler->files->folder);
	started = start(sampler, output, true, err);
	perf_deinit(&sampler->perf);
	remove_tree(folder);
	return started;
}

/* A child that is born after we list the targets, and before perf opens its events, has none. */
bool sampler_start(struct sampler *sampler, struct error *err)
{
	const struct settings *settings = sampler->settings;

	targets_refresh(sampler->targets);
	for (int restarts = 0;; restarts++) {
		size_t known = sampler->targets->ever_added;

		if (!start(sampler, sampler->files->raw, false, err))
			return false;
		/* A library that is loaded meanwhile would otherwise never be known. */
		if (sampler->disabled)
			perf_enable_tracking(&sampler->perf);
		targets_refresh(sampler->targets);
		if (sampler->targets->ever_added == known || restarts == MOST_RESTARTS ||
		    settings->perf.own_targets || settings->perf.several_files)
			return true;
		perf_deinit(&sampler->perf);
		remove_tree(sampler->files->raw);
	}
}

bool sampler_enable(struct sampler *sampler, struct error *err)
{
	return !sampler->disabled || perf_enable(&sampler->perf) ||
	       error_set(err, "perf record ended before the recording began");
}
