#include "perf-scripts/record/windows/windows.h"

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/cli/message.h"
#include "perf-scripts/record/perf/option_warnings.h"
#include "perf-scripts/record/recorder/meter.h"
#include "perf-scripts/record/session/control.h"
#include "perf-scripts/record/targets/selection.h"
#include "perf-scripts/record/windows/exec_queue.h"
#include "perf-scripts/record/windows/window.h"

/* One starts, one samples, and the rest wait to be resolved. With more, a window runs longer. */
#define MOST_OPEN_WINDOWS 4
/* A process that joins a cgroup is not sampled until it is seen. Others are, as descendants. */
#define LOOK_INTERVAL (250 * NS_PER_MS)
#define LAZY_LOOK_INTERVAL NS_PER_SECOND
/* Looking for targets takes at most this fraction of a CPU. */
#define IDLE_PER_LOOK 500
/* A window is cut short for a new process, or replaced after a failure, no sooner than this. */
#define SHORTEST_CUT NS_PER_SECOND
/* A process that stays no longer than this, such as a health check, cuts no window short. */
#define PASSING_VISIT (500 * NS_PER_MS)

struct run {
	const struct settings *settings;
	struct control control;
	struct selection selection;
	struct targets targets;
	struct window_folder folder;
	struct exec_queue exec;
	struct window *open[MOST_OPEN_WINDOWS]; /* oldest first */
	size_t count;
	uint64_t due; /* when the next window is to start */
	uint64_t last_start, next_look;
	bool has_begun;	  /* some window has sampled */
	bool last_failed; /* to start */
	int status;
};

static struct window *find(const struct run *run, enum window_state state)
{
	for (size_t i = 0; i < run->count; i++)
		if (run->open[i]->state == state)
			return run->open[i];
	return NULL;
}

static void look_for_targets(struct run *run, uint64_t now)
{
	uint64_t interval =
		settings_name_a_cgroup(run->settings) ? LOOK_INTERVAL : LAZY_LOOK_INTERVAL;
	struct error ignored;

	targets_refresh(&run->targets);
	selection_add_members(&run->selection, &run->targets, &ignored);
	run->next_look = now + MAX(interval, (monotonic_ns() - now) * IDLE_PER_LOOK);
	run->next_look = MIN(run->next_look, now + 20 * LOOK_INTERVAL);
}

/* perf samples only the processes that it was given and their descendants. */
static bool has_unsampled_runtime(const struct targets *targets, uint64_t now)
{
	vec_for_each(target, &targets->all)
		if (target->joined && target->runtimes && now > target->changed + PASSING_VISIT)
			return true;
	return false;
}

static bool is_time_to_start(const struct run *run, uint64_t now)
{
	if (run->control.wants_end || !run->targets.all.count || find(run, WINDOW_STARTING) ||
	    run->count == MOST_OPEN_WINDOWS)
		return false;
	return now >= run->due ||
	       (!run->last_failed && now - run->last_start >= SHORTEST_CUT &&
		(!find(run, WINDOW_SAMPLING) || has_unsampled_runtime(&run->targets, now)));
}

/* If the very first window cannot start, the command line or the machine is wrong. */
static void note_failed_start(struct run *run, int status)
{
	run->last_failed = true;
	targets_refresh(&run->targets);
	if (run->control.wants_end || !run->targets.all.count)
		return;
	if (run->has_begun) {
		cli_warn("a window could not start; %s, and we try again at the next",
			 find(run, WINDOW_SAMPLING) ? "the one before goes on" : "it is skipped");
		return;
	}
	run->status = status == STATUS_USAGE ? STATUS_USAGE : STATUS_FAILED;
	run->control.wants_end = true;
}

static void start_window(struct run *run, uint64_t now)
{
	uint64_t length = run->settings->windows.length;
	struct window *window;
	struct error err;

	run->due =
		now >= run->due && now - run->due < length / 2 ? run->due + length : now + length;
	run->last_start = now;
	look_for_targets(run, now);
	if (!run->targets.all.count)
		return;
	window = window_start(run->settings, &run->folder, &run->targets,
			      run->control.command.process.pid, &err);
	if (!window) {
		cli_report(&err);
		note_failed_start(run, STATUS_FAILED);
		return;
	}
	run->open[run->count++] = window;
	vec_for_each(target, &run->targets.all) {
		target->is_familiar = true;
		target->joined = false;
	}
}

static void begin_window(struct run *run, struct window *window)
{
	struct window *before = find(run, WINDOW_SAMPLING);
	uint64_t now = monotonic_ns();
	struct error err;

	if (!window_begin(window, &run->folder, before ? now : 0, &err)) {
		cli_report(&err);
		return;
	}
	if (before)
		window_end(before, now);
	if (!run->has_begun) {
		if (!run->settings->quiet)
			cli_say("recording into %s, a window every %g s", run->folder.path,
				(double)run->settings->windows.length / NS_PER_SECOND);
		if (run->settings->command && !run->control.wants_end)
			command_release(&run->control.command);
		/* The first start includes the attach, and so takes longest. */
		run->due = now + run->settings->windows.length;
	}
	run->has_begun = true;
	run->last_failed = false;
}

/* Windows are resolved one at a time, oldest first, so that they appear in their order. */
static void tend_windows(struct run *run)
{
	size_t kept = 0;

	for (size_t i = 0; i < run->count; i++)
		window_work(run->open[i], run->settings, &run->folder, i == 0);
	for (size_t i = 0; i < run->count; i++) {
		struct window *window = run->open[i];

		if (window->state == WINDOW_KEPT)
			exec_queue_add(&run->exec, window->files.names.resolved);
		else if (window->state == WINDOW_NOT_STARTED)
			note_failed_start(run, window->status);
	}
	for (size_t i = 0; i < run->count; i++) {
		if (run->open[i]->state < WINDOW_KEPT)
			run->open[kept++] = run->open[i];
		else
			window_free(run->open[i]);
	}
	if (kept && kept < run->count)
		window_work(run->open[0], run->settings, &run->folder, true);
	run->count = kept;
}

static void wait_for_news(struct run *run)
{
	struct window *starting = find(run, WINDOW_STARTING);
	uint64_t now = monotonic_ns(),
		 until = MAX(now, MIN(run->next_look, now + LAZY_LOOK_INTERVAL));

	if (run->due > now)
		until = MIN(until, run->due);
	if (control_wait(&run->control, starting ? starting->recorder.from : -1,
			 (int)((until - now) / NS_PER_MS) + 1) &&
	    starting && recorder_process_hear(&starting->recorder))
		begin_window(run, starting);
}

/* A cgroup may get members again, but processes that were named do not come back. */
static void check_for_end(struct run *run)
{
	if (run->targets.all.count || settings_name_a_cgroup(run->settings) ||
	    settings_launch(run->settings) || run->control.wants_end)
		return;
	if (!run->settings->quiet)
		cli_say("every target has exited");
	run->control.wants_end = true;
}

static void record_windows(struct run *run)
{
	for (;;) {
		uint64_t now = monotonic_ns();
		bool is_over, is_executing;

		if (now >= run->next_look)
			look_for_targets(run, now);
		check_for_end(run);
		for (size_t i = 0; run->control.wants_end && i < run->count; i++)
			window_end(run->open[i], monotonic_ns());
		tend_windows(run);
		if (is_time_to_start(run, now))
			start_window(run, now);
		is_over = run->control.wants_end && !run->count;
		is_executing = exec_queue_work(&run->exec, is_over);
		if (is_over && !is_executing)
			return;
		wait_for_news(run);
	}
}

static bool find_targets(struct run *run, struct error *err)
{
	struct command *command = &run->control.command;

	if (run->settings->command) {
		command_fork(command, run->folder.fd);
		if (!command_meet(command, err))
			return false;
	}
	/* We hold each process. A command has been forked by now, and keeps its own limit. */
	file_raise_limit();
	if (settings_launch(run->settings))
		return selection_add_launched(&run->targets, command->keeper.pid,
					      command->process.pid, err);
	if (selection_add(&run->selection, &run->targets, err))
		return true;
	if (err->code != ENOENT || !(run->settings->unit || run->settings->in_cgroup))
		return false;
	cli_warn("%s; waiting for it", err->text);
	if (run->settings->command)
		command_release(command);
	return true;
}

int windows_run(const struct settings *given)
{
	struct settings own = *given, *settings = &own;
	struct run run = {
		.settings = settings,
		.selection = { .settings = settings },
		.targets = { .self = getpid(), .follow = settings_follow(settings) },
		.exec = { .settings = settings },
	};
	struct error err;

	if (control_init(&run.control, settings, &err) &&
	    window_folder_open(&run.folder, settings->output, &settings->windows, &err) &&
	    find_targets(&run, &err)) {
		warn_of_options(settings, &run.targets);
		/* A floor that each window chose anew would sink with the free space. */
		settings->min_free = meter_floor(settings, files_free_space(run.folder.fd));
		/* An earlier run with a higher limit may have filled the disk. */
		window_folder_prune(&run.folder);
		record_windows(&run);
	} else {
		run.status = cli_fail(&err);
	}
	if (run.status == STATUS_DONE && run.targets.missed_one)
		run.status = STATUS_PARTIAL;
	control_end_timer(&run.control);
	control_wait_for_command(&run.control);
	exec_queue_deinit(&run.exec);
	window_folder_close(&run.folder);
	targets_deinit(&run.targets);
	selection_deinit(&run.selection);
	return control_finish(&run.control, run.status);
}
