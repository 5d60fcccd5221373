#include "perf-scripts/record/recorder.h"

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "perf-scripts/record/cgroup.h"
#include "perf-scripts/record/meter.h"
#include "perf-scripts/record/node.h"
#include "perf-scripts/record/perf.h"
#include "perf-scripts/record/report.h"

#include <poll.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/signalfd.h>

/* A launched LuaJIT has no names until it is noticed. Attached targets change less. */
#define LAUNCH_TICK (10 * NS_PER_MS)
#define ATTACH_TICK (50 * NS_PER_MS)
#define LONGEST_TICK (250 * NS_PER_MS)
/* Watching many processes takes at most this fraction of a CPU. */
#define IDLE_PER_WORK 30

#define START_ATTEMPTS 4

struct recorder {
	const struct settings *settings;
	const struct files *files;
	const struct briefing *briefing;
	struct follower *follower;
	struct process keeper;
	struct archive archive;
	struct targets targets;
	struct injector injector;
	struct sampling sampling;
	struct meter meter;
	struct perf perf;
	unsigned int runtimes; /* that the targets hold, or may come to */
	int signals;
	bool partial;
};

static bool add_cgroup(struct recorder *recorder, struct error *err)
{
	AUTO_FREE struct pids members = { 0 };

	if (!cgroup_members(recorder->settings->cgroup_of, &members, err))
		return false;
	vec_for_each(pid, &members)
		if (*pid != getpid() && *pid != getppid() && *pid != recorder->briefing->front &&
		    *pid != recorder->briefing->keeper && *pid != recorder->briefing->command)
			targets_add(&recorder->targets, *pid, *pid == recorder->settings->cgroup_of,
				    err);
	return true;
}

static bool find_targets(struct recorder *recorder, struct error *err)
{
	const struct settings *settings = recorder->settings;
	struct targets *targets = &recorder->targets;

	if (settings_launch(settings)) {
		targets->root = &recorder->keeper;
		recorder->runtimes = RUNTIME_NODE | RUNTIME_LUAJIT;
		return settings->dry_run ||
		       (process_open(&recorder->keeper, recorder->briefing->keeper, err) &&
			targets_add(targets, recorder->briefing->command, false, err));
	}
	if (settings->cgroup_of && !add_cgroup(recorder, err))
		return false;
	vec_for_each(pid, &settings->pids) {
		if (targets_add(targets, *pid, true, err))
			continue;
		if (settings->pids.count == 1 && !targets->all.count)
			return false;
		cli_report(err);
		recorder->partial = true;
	}
	targets_refresh(targets);
	recorder->runtimes = targets_runtimes(targets);
	if (!recorder->runtimes && targets->follow)
		recorder->runtimes = RUNTIME_NODE | RUNTIME_LUAJIT;
	return targets->all.count || error_set(err, "no process is left to record");
}

static bool follows_lua(const struct recorder *recorder)
{
	return (recorder->runtimes & RUNTIME_LUAJIT) || recorder->targets.follow;
}

/* Samples taken before the walker is attached would lack their Lua stacks. A command is held. */
static bool starts_disabled(const struct recorder *recorder)
{
	const struct settings *settings = recorder->settings;

	return (targets_runtimes(&recorder->targets) & RUNTIME_LUAJIT) &&
	       !settings_launch(settings) && !settings->perf.delay && !settings->perf.control;
}

static void perf_words(const struct recorder *recorder, struct words *out)
{
	CLEANUP(text_deinit) struct text pids = { 0 };

	sampling_add_options(out, recorder->settings, &recorder->sampling);
	/* Root's cache would be of no use to the caller; perfmap-resolve fills theirs. */
	if (recorder->settings->sudo)
		words_add(out, "--no-buildid-cache");
	if (starts_disabled(recorder))
		words_add(out, "--delay=-1");
	if (recorder->settings->perf.own_targets)
		return;
	vec_for_each(target, &recorder->targets.all)
		text_printf(&pids, "%s%d", pids.size ? "," : "", target->process.pid);
	words_add(out, "-p");
	words_add(out, pids.size ? pids.data : "PID_OF_COMMAND");
}

static bool has_lost_a_target(const struct targets *targets)
{
	vec_for_each(target, &targets->all)
		if (!process_is_alive(&target->process))
			return true;
	return false;
}

/* Says whether another try might go better. */
static bool adjust(struct recorder *recorder, const struct error *failure)
{
	if (has_lost_a_target(&recorder->targets)) {
		targets_refresh(&recorder->targets);
		return recorder->targets.all.count > 0;
	}
	/* Some builds of perf have no tracepoints. */
	if (failure->code == EACCES || !recorder->settings->off_cpu ||
	    !recorder->sampling.tracepoints)
		return false;
	recorder->sampling.tracepoints = false;
	return true;
}

static bool start_perf(struct recorder *recorder, bool is_trial, struct error *err)
{
	for (int attempt = 1;; attempt++) {
		CLEANUP(words_deinit) struct words words = { 0 };

		perf_words(recorder, &words);
		if (is_trial)
			words_add(&words, "--no-buildid");
		if (perf_start(&recorder->perf, &words, recorder->files->raw,
			       !recorder->settings->perf.control, err))
			return true;
		remove_tree(recorder->files->raw);
		if (attempt == START_ATTEMPTS || !adjust(recorder, err))
			return recorder->targets.all.count
				       ? false
				       : error_set(err, "no process is left to record");
	}
}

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

/* perf is tried first, and is started for good only afterwards: it is not to see our pauses. */
static bool attach_nodes(struct recorder *recorder, struct error *err)
{
	if (settings_launch(recorder->settings) ||
	    !(targets_runtimes(&recorder->targets) & RUNTIME_NODE))
		return true;
	if (!start_perf(recorder, true, err))
		return false;
	perf_deinit(&recorder->perf);
	remove_tree(recorder->files->raw);
	for (struct files piece; files_take_piece(recorder->files, &piece); unlink(piece.folder))
		remove_tree(piece.raw);
	while (injector_work(&recorder->injector, &recorder->targets))
		if (!rest(recorder, ATTACH_TICK))
			return error_set(err, "stopped before the recording began");
	return true;
}

static void start_follower(struct recorder *recorder)
{
	struct follower *follower = recorder->follower;
	struct error err;

	if ((!follower->channel && !follower_fork(follower, recorder->files, NULL, NULL, &err)) ||
	    !follower_start(follower, recorder->settings->no_bpf ? 0 : recorder->perf.pid, &err))
		cli_report_warning(&err);
}

static void follow_lua(struct recorder *recorder, bool wait)
{
	struct target *failed;
	pid_t pid;

	vec_for_each(target, &recorder->targets.all) {
		if (target->lua != ATTACHMENT_WANTED)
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
		    process_is_alive(&failed->process))
			recorder->partial |= failed->named;
}

static bool begin(struct recorder *recorder, struct error *err)
{
	AUTO_FREE char *journals = files_part(recorder->files, KEPT_JOURNALS);
	bool disabled;

	/* Threads block inside the kernel: perf would go on without it, and record nothing. */
	if (recorder->settings->off_cpu && !recorder->sampling.kernel)
		return perf_explain_refusal(err);
	if (!journals || !file_make_folders(journals, 0700))
		return error_errno(err, "cannot write in %s", recorder->files->folder);
	if (!meter_init(&recorder->meter, recorder->settings, recorder->files, &recorder->sampling,
			err) ||
	    !attach_nodes(recorder, err) || !start_perf(recorder, false, err))
		return false;
	disabled = starts_disabled(recorder);
	if (follows_lua(recorder))
		start_follower(recorder);
	if (!settings_launch(recorder->settings))
		follow_lua(recorder, true);
	if (disabled && !perf_enable(&recorder->perf))
		return error_set(err, "perf record ended before the recording began");
	if (!recorder->settings->quiet)
		report_start(recorder->settings, &recorder->targets);
	meter_start(&recorder->meter);
	/* A line that redraws itself would erase what the command writes. */
	recorder->meter.progress.enabled &= recorder->briefing->shows_progress;
	file_write_all(STDOUT_FILENO, "", 1);
	return true;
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
	return !perf_has_ended(&recorder->perf);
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
	if (!perf_stop(&recorder->perf)) {
		cli_say("perf record failed (status %d): the recording ends early",
			recorder->perf.status);
		recorder->partial = true;
	}
	if (!recorder->settings->quiet || recorder->partial)
		perf_relay_messages(&recorder->perf);
}

/* Survivors still have the loader in NODE_OPTIONS, and a Node that could not find it would fail. */
static void retire_preload(struct recorder *recorder)
{
	const char *folder = recorder->injector.preload_folder;
	CLEANUP(text_deinit) struct text journals = { 0 };
	AUTO_FREE struct pids survivors = { 0 };
	struct error ignored;

	if (!folder)
		return;
	text_printf(&journals, "%s/journals", folder);
	archive_save_preloaded(&recorder->archive, text_string(&journals));
	process_children(&recorder->keeper, &survivors, &ignored);
	remove_tree(survivors.count ? text_string(&journals) : folder);
}

static void finish(struct recorder *recorder)
{
	const struct briefing *briefing = recorder->briefing;
	uint64_t free;

	perf_deinit(&recorder->perf);
	follower_finish(recorder->follower);
	injector_finish(&recorder->injector, &recorder->targets);
	targets_archive(&recorder->targets);
	retire_preload(recorder);
	free = free_space(recorder->files);
	archive_save_binaries(&recorder->archive, free / 2);
	if (briefing->user != geteuid() &&
	    !files_give(recorder->files, briefing->user, briefing->group))
		cli_warn("cannot give %s to user %u: %s", recorder->files->raw, briefing->user,
			 strerror(errno));
}

static void print_for_nodes(const struct recorder *recorder, enum lease_action action)
{
	CLEANUP(words_deinit) struct words words = { 0 };
	size_t options;

	injector_words(&words, recorder->settings, action);
	options = words.count;
	vec_for_each(target, &recorder->targets.all)
		if (target->node)
			words_addf(&words, "%d", target->process.pid);
	if (words.count > options)
		words_print(recorder->settings->sudo ? "sudo " : "", &words);
}

static void print_commands(const struct recorder *recorder)
{
	CLEANUP(words_deinit) struct words perf = { 0 }, lua = { 0 };
	const char *sudo = recorder->settings->sudo ? "sudo " : "";

	print_for_nodes(recorder, LEASE_TAKE);
	perf_words(recorder, &perf);
	words_add(&perf, "-o");
	words_add(&perf, recorder->files->raw);
	words_print(sudo, &perf);
	follower_words(&lua, recorder->files, recorder->settings->no_bpf ? NULL : "PID_OF_PERF");
	if (follows_lua(recorder))
		words_print(sudo, &lua);
	print_for_nodes(recorder, LEASE_RELEASE);
}

static bool isolate(struct recorder *recorder, struct error *err)
{
	struct rlimit files;
	sigset_t signals;

	setpgid(0, 0);
	sigfillset(&signals);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	/* perf opens an event for each thread and CPU, and we hold each process. */
	if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
	recorder->signals = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
	return recorder->signals >= 0 || error_errno(err, "signalfd");
}

static bool record(struct recorder *recorder, struct error *err)
{
	const struct settings *settings = recorder->settings;
	bool began;

	if ((!settings->dry_run && !isolate(recorder, err)) || !find_targets(recorder, err))
		return false;
	recorder->sampling =
		sampling_choose(settings, recorder->runtimes, free_space(recorder->files));
	sampling_warn(settings, recorder->runtimes);
	if (settings->dry_run) {
		print_commands(recorder);
		return true;
	}
	began = begin(recorder, err);
	if (began) {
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
		.archive = { .files = files },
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
		return cli_fail(&err);
	return recorder.partial || recorder.injector.missed_one ? STATUS_PARTIAL : STATUS_DONE;
}
