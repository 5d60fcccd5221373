#include "perf-scripts/record/recorder.h"

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/cli/options.h"
#include "perf-scripts/record/meter.h"
#include "perf-scripts/record/node.h"
#include "perf-scripts/record/preload.h"
#include "perf-scripts/record/report.h"
#include "perf-scripts/record/sampler.h"
#include "perf-scripts/record/selection.h"

#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>

/* A launched LuaJIT has no names until it is noticed. Attached targets change less. */
#define LAUNCH_TICK (10 * NS_PER_MS)
#define ATTACH_TICK (50 * NS_PER_MS)
#define LONGEST_TICK (250 * NS_PER_MS)
/* Watching many processes takes at most this fraction of a CPU. */
#define IDLE_PER_WORK 30

struct recorder {
	const struct settings *settings;
	const struct files *files;
	const struct briefing *briefing;
	struct follower *follower;
	struct process keeper;
	struct archive archive;
	struct targets targets;
	struct injector injector;
	struct sampler sampler;
	struct meter meter;
	int signals;
	bool partial;
};

/* Waits for a child's end or for the time to pass. False once we are asked to stop. */
static bool rest(const struct recorder *recorder, uint64_t ns)
{
	struct pollfd events[] = { { STDIN_FILENO, POLLIN, 0 }, { recorder->signals, POLLIN, 0 } };
	struct timespec length = timespec_of(ns);
	struct signalfd_siginfo signal;

	ppoll(events, ARRAY_SIZE(events), &length, NULL);
	while (read(recorder->signals, &signal, sizeof(signal)) == sizeof(signal))
		if (signal.ssi_signo == SIGTERM)
			return false;
	return !events[0].revents;
}

static bool is_still_wanted(const struct recorder *recorder, uint64_t ns, struct error *err)
{
	return rest(recorder, ns) || error_set(err, "stopped before the recording began");
}

/* perf is tried first, and is started for good only afterwards: it is not to see our pauses. */
static bool attach_nodes(struct recorder *recorder, struct error *err)
{
	if (settings_launch(recorder->settings) ||
	    !(targets_runtimes(&recorder->targets) & RUNTIME_NODE))
		return true;
	if (!sampler_try(&recorder->sampler, err))
		return false;
	while (injector_work(&recorder->injector, &recorder->targets))
		if (!is_still_wanted(recorder, ATTACH_TICK, err))
			return false;
	return true;
}

static void start_follower(struct recorder *recorder)
{
	struct follower *follower = recorder->follower;
	struct error err;

	if ((!follower->channel && !follower_fork(follower, recorder->files, NULL, &err)) ||
	    !follower_start(follower, recorder->settings->no_bpf ? 0 : recorder->sampler.perf.pid,
			    &err))
		cli_report_warning(&err);
}

static void follow_lua(struct recorder *recorder, bool wait)
{
	struct target *failed;
	pid_t pid;

	vec_for_each(target, &recorder->targets.all) {
		if (target->lua != ATTACHMENT_WANTED || target->refused)
			continue;
		/* A target may load LuaJIT in the middle of a recording. */
		if (!recorder->follower->channel)
			start_follower(recorder);
		target->lua = ATTACHMENT_DONE;
		if (!follower_add(recorder->follower, target->process.pid))
			recorder->partial |= target->named;
	}
	while ((pid = follower_next_failure(recorder->follower, wait)))
		if ((failed = targets_find(&recorder->targets, pid)) &&
		    !(process_flags(&failed->process) & PF_EXITING))
			recorder->partial |= failed->named;
}

static bool begin(struct recorder *recorder, struct error *err)
{
	AUTO_FREE char *journals = files_part(recorder->files, KEPT_JOURNALS);

	/* Threads block inside the kernel: perf would go on without it, and record nothing. */
	if (recorder->settings->off_cpu && !recorder->sampler.sampling.kernel)
		return perf_explain_refusal(err);
	if (!journals || !file_make_folders(journals, 0700))
		return error_errno(err, "cannot write in %s", recorder->files->folder);
	if (!meter_init(&recorder->meter, recorder->settings, recorder->files,
			&recorder->sampler.sampling, err) ||
	    !attach_nodes(recorder, err) || !sampler_start(&recorder->sampler, err))
		return false;
	if (selection_may_hold_lua(&recorder->targets))
		start_follower(recorder);
	if (!settings_launch(recorder->settings))
		follow_lua(recorder, true);
	return is_still_wanted(recorder, 0, err) && sampler_enable(&recorder->sampler, err);
}

static void announce(struct recorder *recorder)
{
	if (!recorder->settings->quiet)
		report_start(recorder->settings, &recorder->targets);
	meter_start(&recorder->meter);
	/* A line that redraws itself would erase what the command writes. */
	recorder->meter.progress.enabled &= recorder->briefing->shows_progress;
	file_write_all(STDOUT_FILENO, "", 1);
}

/* One look at everything. False when the recording is over. */
static bool tend(struct recorder *recorder)
{
	struct error err;

	targets_refresh(&recorder->targets);
	injector_work(&recorder->injector, &recorder->targets);
	follow_lua(recorder, false);
	meter_show(&recorder->meter);
	if (!meter_has_room(&recorder->meter, &err)) {
		cli_report(&err);
		recorder->partial = true;
		return false;
	}
	if (!recorder->targets.all.count && !settings_launch(recorder->settings)) {
		if (!recorder->settings->quiet)
			cli_say("every target has exited");
		return false;
	}
	return !perf_has_ended(&recorder->sampler.perf);
}

static void watch(struct recorder *recorder)
{
	uint64_t tick = settings_launch(recorder->settings) ? LAUNCH_TICK : ATTACH_TICK;
	uint64_t ticks_before = targets_cpu_ticks(&recorder->targets), elapsed;
	bool hint_is_due = !recorder->targets.follow, goes_on = true;

	while (goes_on) {
		uint64_t before = monotonic_ns(), work;

		goes_on = tend(recorder);
		work = monotonic_ns() - before;
		goes_on = goes_on &&
			  rest(recorder, MIN(MAX(tick, work * IDLE_PER_WORK), LONGEST_TICK));
		elapsed = monotonic_ns() - recorder->meter.began;
		if (hint_is_due && (!goes_on || elapsed > 2 * NS_PER_SECOND)) {
			report_idle_parents(&recorder->targets, ticks_before, elapsed);
			hint_is_due = false;
		}
	}
	progress_deinit(&recorder->meter.progress);
}

static void stop_perf(struct recorder *recorder)
{
	if (!perf_stop(&recorder->sampler.perf)) {
		cli_say("perf record failed (status %d): the recording ends early",
			recorder->sampler.perf.status);
		recorder->partial = true;
	}
	if (!recorder->settings->quiet || recorder->partial)
		perf_relay_messages(&recorder->sampler.perf);
}

static void finish(struct recorder *recorder)
{
	const struct briefing *briefing = recorder->briefing;

	perf_deinit(&recorder->sampler.perf);
	follower_finish(recorder->follower);
	injector_finish(&recorder->injector, &recorder->targets);
	targets_archive(&recorder->targets);
	if (*briefing->preload_folder) {
		archive_save_preloaded(&recorder->archive, briefing->preload_folder);
		preload_remove(briefing->preload_folder, &recorder->keeper);
	}
	archive_save_binaries(&recorder->archive, files_free_space(recorder->files) / 2);
	if (briefing->user != geteuid() &&
	    !files_give(recorder->files, briefing->user, briefing->group))
		cli_warn("cannot give %s to user %u: %s", recorder->files->raw, briefing->user,
			 strerror(errno));
}

static bool isolate(struct recorder *recorder, struct error *err)
{
	sigset_t signals;

	setpgid(0, 0);
	sigfillset(&signals);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	/* perf opens an event for each thread and CPU, and we hold each process. */
	file_raise_limit();
	recorder->signals = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
	return recorder->signals >= 0 || error_errno(err, "signalfd");
}

static bool find_targets(struct recorder *recorder, struct error *err)
{
	if (!settings_launch(recorder->settings))
		return selection_add(&recorder->targets, recorder->settings, recorder->briefing,
				     &recorder->partial, err);
	recorder->targets.root = &recorder->keeper;
	return process_open(&recorder->keeper, recorder->briefing->keeper, err) &&
	       targets_add(&recorder->targets, recorder->briefing->command, false, err);
}

static bool record(struct recorder *recorder, struct error *err)
{
	bool began;

	if (!isolate(recorder, err) || !find_targets(recorder, err))
		return false;
	sampler_init(&recorder->sampler, recorder->settings, recorder->files, &recorder->targets);
	began = begin(recorder, err);
	if (began) {
		announce(recorder);
		watch(recorder);
		stop_perf(recorder);
	}
	finish(recorder);
	return began;
}

int recorder_run(const struct settings *settings, const struct files *files,
		 const struct briefing *briefing, struct follower *follower)
{
	const char *preload = *briefing->preload_folder ? briefing->preload_folder : NULL;
	struct recorder recorder = {
		.settings = settings,
		.files = files,
		.briefing = briefing,
		.follower = follower,
		.archive = { .files = files, .user = briefing->user, .group = briefing->group },
		.targets = { .self = briefing->front,
			     .preloaded = preload,
			     .follow = settings_follow(settings) },
		.injector = { .settings = settings,
			      .preload_folder = preload,
			      .renewed = monotonic_ns() },
	};
	struct error err;
	bool recorded;

	recorder.targets.archive = &recorder.archive;
	recorded = record(&recorder, &err);
	targets_deinit(&recorder.targets);
	archive_deinit(&recorder.archive);
	process_close(&recorder.keeper);
	if (!recorded)
		return recorder.sampler.misused ? cli_usage(&err) : cli_fail(&err);
	recorder.partial |= recorder.injector.missed_one || recorder.sampler.missed_one;
	return recorder.partial ? STATUS_PARTIAL : STATUS_DONE;
}
