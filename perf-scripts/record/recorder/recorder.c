#include "perf-scripts/record/recorder/recorder.h"

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/bundle/tree.h"
#include "lib/cli/options.h"
#include "perf-scripts/record/perf/option_warnings.h"
#include "perf-scripts/record/perf/sampler.h"
#include "perf-scripts/record/recorder/meter.h"
#include "perf-scripts/record/recorder/naming.h"
#include "perf-scripts/record/recorder/report.h"
#include "perf-scripts/record/targets/selection.h"

#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>

/* A new process has no names until it is noticed, and one new process is often followed by more. */
#define BUSY_TICK (10 * NS_PER_MS)
#define BUSY_FOR (500 * NS_PER_MS)
#define QUIET_TICK (50 * NS_PER_MS)
#define LONGEST_TICK (250 * NS_PER_MS)
/* Watching many processes takes at most this fraction of a CPU. */
#define IDLE_PER_WORK 30
/* After Ctrl-Z there is this much time for `bg` or `fg`. */
#define LONGEST_SUSPENSION (5 * NS_PER_SECOND)
#define FLUSH_INTERVAL (500 * NS_PER_MS)
#define STAT_STATE 3

struct recorder {
	const struct settings *settings;
	const struct files *files;
	const struct recorder_arguments *arguments;
	struct archive archive;
	struct targets targets;
	struct naming naming;
	struct sampler sampler;
	struct meter meter;
	struct process front;
	uint64_t front_ran; /* when it was last seen not to be stopped */
	uint64_t next_flush;
	int signals;
	bool continues; /* an earlier window has tried perf, and given its hints */
	bool cut_short;
};

/* Waits for a child's end or for the time to pass. False once we are asked to stop. */
static bool rest(const struct recorder *recorder, uint64_t ns)
{
	struct pollfd events[] = { { STDIN_FILENO, POLLIN, 0 }, { recorder->signals, POLLIN, 0 } };
	struct timespec length = timespec_of(ns);
	struct signalfd_siginfo signal;

	ppoll(events, ARRAY_SIZE(events), &length, NULL);
	while (events[1].revents && read(recorder->signals, &signal, sizeof(signal)) > 0)
		if (signal.ssi_signo == SIGTERM)
			return false;
	return !events[0].revents;
}

static bool is_still_wanted(const struct recorder *recorder, uint64_t ns, struct error *err)
{
	return rest(recorder, ns) ||
	       error_code(err, ECANCELED, "stopped before the recording began");
}

/* Whether this is the whole recording, rather than one window, whose front does the talking. */
static bool speaks(const struct recorder *recorder)
{
	return !recorder->settings->quiet && !recorder->settings->windows.length;
}

/* Agents are loaded before perf starts for good: it is not to see the pauses that they cause. */
static bool wait_for_agents(struct recorder *recorder, struct error *err)
{
	CLEANUP(progress_deinit) struct progress progress;
	uint64_t next_word = monotonic_ns() + 2 * NS_PER_SECOND;
	size_t left;

	progress_init(&progress);
	progress.enabled &= recorder->arguments->shows_progress;
	while ((left = naming_work(&recorder->naming))) {
		progress_show(&progress, "attaching: %zu to go", left);
		if (!progress.enabled && speaks(recorder) && monotonic_ns() > next_word) {
			cli_say("attaching: %zu to go", left);
			next_word += 5 * NS_PER_SECOND;
		}
		if (!is_still_wanted(recorder, QUIET_TICK, err))
			return false;
	}
	return true;
}

/* Under --alloc every allocation traps, except that the walker keeps the event off most of the
 * time. */
static bool is_throttled(const struct recorder *recorder, struct error *err)
{
	if (!recorder->settings->alloc || naming_has_walker(&recorder->naming))
		return true;
	error_set(err, "--alloc cannot go on without the BPF walker, which bounds its cost");
	return geteuid() != 0 && error_hint(err, "add --sudo");
}

/* Samples that were taken before the walkers are attached would lack their stacks. */
static bool start_perf(struct recorder *recorder, struct error *err)
{
	recorder->sampler.starts_disabled = naming_needs_follower(&recorder->naming);
	if (!sampler_start(&recorder->sampler, err))
		return false;
	naming_start_followers(&recorder->naming, recorder->sampler.perf.pid);
	return is_throttled(recorder, err);
}

static bool is_launch(const struct recorder *recorder)
{
	return settings_launch(recorder->settings) && !recorder->settings->windows.length;
}

/* No target is entered before perf is known to work, which an earlier window has shown too. */
static bool start_sampling(struct recorder *recorder, struct error *err)
{
	struct naming *naming = &recorder->naming;

	if (naming_needs_agent(naming) && !recorder->continues &&
	    !sampler_try(&recorder->sampler, err))
		return false;
	if (!wait_for_agents(recorder, err) || !start_perf(recorder, err))
		return false;
	if (is_launch(recorder) || !naming_needs_agent(naming))
		return true;
	/* A follower has given up, and the agent that takes over needs a larger stack dump. */
	naming_stop_followers(naming);
	sampler_discard(&recorder->sampler);
	sampler_choose(&recorder->sampler);
	return wait_for_agents(recorder, err) && start_perf(recorder, err);
}

static bool begin(struct recorder *recorder, struct error *err)
{
	const struct files *files = recorder->files;
	AUTO_CLOSE int journals = bundle_make_folder_for(&files->bundle, bundle_journal(""));

	if (journals < 0)
		return error_errno(err, "cannot write in %s", files->names.folder);
	if (!sampler_init(&recorder->sampler, recorder->settings, files, &recorder->targets, err))
		return false;
	/* Threads block inside the kernel: perf would go on without it, and record nothing. */
	if (recorder->settings->off_cpu && !recorder->sampler.sampling.kernel)
		return perf_explain_refusal(err);
	return meter_init(&recorder->meter, recorder->settings, files, &recorder->sampler.sampling,
			  err) &&
	       start_sampling(recorder, err) && is_still_wanted(recorder, 0, err) &&
	       sampler_enable(&recorder->sampler, err);
}

/* Under --sudo, what perf and the followers write is root's at first. */
static void give_files(const struct files *files)
{
	const struct bundle *bundle = &files->bundle;

	if (bundle->user != geteuid() && !tree_give(bundle->fd, ".", bundle->user, bundle->group))
		cli_warn("cannot give %s to user %u: %s", files->names.raw, bundle->user,
			 strerror(errno));
}

/* The other half moves perf's output out of the folder as soon as it hears from us. */
static void announce(struct recorder *recorder)
{
	if (speaks(recorder))
		report_start(recorder->settings, &recorder->targets);
	meter_start(&recorder->meter);
	/* A line that redraws itself would erase what the command writes. */
	recorder->meter.progress.enabled &= recorder->arguments->shows_progress;
	recorder->front_ran = monotonic_ns();
	give_files(recorder->files);
	file_write_all(STDOUT_FILENO, &recorder->sampler.enabled_at, sizeof(uint64_t));
}

static bool is_stopped(const struct process *process)
{
	CLEANUP(text_deinit) struct text stat = { 0 };
	struct error ignored;

	return process->pid && process_read_file(process, "stat", &stat, &ignored) &&
	       span_is(process_stat_field(text_span(&stat), STAT_STATE), "T");
}

/* Ctrl-Z does not reach us. A launched command that it stopped too is worth waiting for. */
static bool is_attended(struct recorder *recorder, struct error *err)
{
	uint64_t now = monotonic_ns();
	const struct target *command;

	if (now - recorder->front_ran < LONGEST_TICK)
		return true;
	command = targets_find(&recorder->targets, recorder->arguments->command);
	if (!is_stopped(&recorder->front) ||
	    (command && is_stopped(&command->process) && !recorder->settings->perf.own_targets))
		recorder->front_ran = now;
	return now - recorder->front_ran <= LONGEST_SUSPENSION ||
	       error_set(err, "suspended, so sampling has ended; fg finishes the recording");
}

/* One look at everything. False when the recording is over. */
static bool tend(struct recorder *recorder)
{
	struct error err;

	targets_refresh(&recorder->targets);
	naming_work(&recorder->naming);
	/* Small samples would wait in the rings for seconds, uncounted, and lost if perf is killed.
	 */
	if (!recorder->settings->windows.length && monotonic_ns() > recorder->next_flush) {
		perf_flush(&recorder->sampler.perf);
		recorder->next_flush = monotonic_ns() + FLUSH_INTERVAL;
	}
	meter_show(&recorder->meter);
	if (!meter_has_room(&recorder->meter, &err) || !is_attended(recorder, &err) ||
	    !is_throttled(recorder, &err)) {
		cli_report(&err);
		recorder->cut_short = true;
		return false;
	}
	if (!recorder->targets.all.count && !is_launch(recorder)) {
		if (speaks(recorder))
			cli_say("every target has exited");
		return false;
	}
	return !perf_has_ended(&recorder->sampler.perf);
}

static uint64_t choose_tick(const struct recorder *recorder, uint64_t now)
{
	const struct targets *targets = &recorder->targets;

	if (is_launch(recorder) || (targets->follow && now - targets->last_change < BUSY_FOR))
		return BUSY_TICK;
	return targets->follow || !recorder->settings->windows.length ? QUIET_TICK : LONGEST_TICK;
}

static void watch(struct recorder *recorder)
{
	bool hint_is_due = !recorder->targets.follow && !recorder->continues;
	struct parents parents = { 0 };
	bool goes_on = true;

	if (hint_is_due)
		report_note_parents(&parents, &recorder->targets);
	while (goes_on) {
		uint64_t before = monotonic_ns(), work, elapsed;

		goes_on = tend(recorder);
		work = monotonic_ns() - before;
		goes_on =
			goes_on &&
			rest(recorder, MIN(MAX(choose_tick(recorder, before), work * IDLE_PER_WORK),
					   LONGEST_TICK));
		elapsed = monotonic_ns() - recorder->meter.began;
		if (hint_is_due && (!goes_on || elapsed > 2 * NS_PER_SECOND)) {
			report_idle_parents(&recorder->targets, &parents, elapsed);
			hint_is_due = false;
		}
	}
	vec_deinit(&parents.children);
	meter_stop(&recorder->meter);
}

/*
 * No record shows how long a wait has lasted that is still going on, so the other half is told when
 * sampling ended. That is known only if we end it, and perf writes one file by our clock.
 */
static void announce_end(struct recorder *recorder)
{
	const struct settings *settings = recorder->settings;
	const uint64_t now = monotonic_ns();

	if (settings->off_cpu && !settings->perf.clock && !settings->perf.control &&
	    !settings->perf.several_files && !perf_has_ended(&recorder->sampler.perf))
		file_write_all(STDOUT_FILENO, &now, sizeof(now));
}

static void stop_perf(struct recorder *recorder)
{
	if (!perf_stop(&recorder->sampler.perf)) {
		cli_say("perf record failed (status %d): the recording ends early",
			recorder->sampler.perf.status);
		recorder->cut_short = true;
	}
	if (speaks(recorder) || recorder->cut_short)
		perf_relay_messages(&recorder->sampler.perf);
}

static bool isolate(struct recorder *recorder, struct error *err)
{
	sigset_t signals;

	setpgid(0, 0);
	sigfillset(&signals);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	/* perf opens an event for each thread and CPU, and we hold each process. */
	file_raise_limit();
	process_open(&recorder->front, recorder->arguments->front, err);
	recorder->signals = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
	return recorder->signals >= 0 || error_errno(err, "signalfd");
}

static bool find_targets(struct recorder *recorder, const struct targets *known, struct error *err)
{
	CLEANUP(selection_deinit) struct selection selection = { .settings = recorder->settings };
	const struct recorder_arguments *arguments = recorder->arguments;
	struct targets *targets = &recorder->targets;

	if (known) {
		*targets = *known;
		recorder->continues = known->all.items[0].is_familiar;
		targets_use_archive(targets, &recorder->archive);
		return true;
	}
	*targets = (struct targets){ .archive = &recorder->archive,
				     .self = arguments->front,
				     .follow = settings_follow(recorder->settings) };
	if (!(settings_launch(recorder->settings)
		      ? selection_add_launched(targets, arguments->keeper, arguments->command, err)
		      : selection_add(&selection, targets, err)))
		return false;
	warn_of_options(recorder->settings, targets);
	return true;
}

static bool record(struct recorder *recorder, const struct recorder_job *job, struct error *err)
{
	bool began = naming_init(&recorder->naming, job->settings, job->files, &recorder->targets,
				 job->followers, job->arguments.preload_folder, err) &&
		     begin(recorder, err);

	if (began) {
		announce(recorder);
		watch(recorder);
		announce_end(recorder);
		stop_perf(recorder);
		if (job->settings->off_cpu && speaks(recorder) &&
		    meter_found_no_sample(&recorder->meter))
			report_sleepers(job->settings, &recorder->targets);
		meter_deinit(&recorder->meter);
	}
	sampler_deinit(&recorder->sampler);
	naming_finish(&recorder->naming);
	return began;
}

int recorder_run(const struct recorder_job *job)
{
	struct recorder recorder = {
		.settings = job->settings,
		.files = job->files,
		.arguments = &job->arguments,
		.archive = { .files = job->files, .store = job->store },
	};
	struct error err;
	bool recorded = isolate(&recorder, &err) && find_targets(&recorder, job->targets, &err) &&
			record(&recorder, job, &err);

	targets_deinit(&recorder.targets);
	if (recorded)
		archive_save_binaries(&recorder.archive, files_free_space(job->files->parent) / 2);
	archive_deinit(&recorder.archive);
	process_close(&recorder.front);
	give_files(job->files);
	if (!recorded && err.code == ECANCELED && job->settings->windows.length)
		return STATUS_FAILED;
	if (!recorded)
		return recorder.sampler.misused ? cli_usage(&err) : cli_fail(&err);
	return recorder.cut_short || recorder.targets.missed_one ? STATUS_PARTIAL : STATUS_DONE;
}
