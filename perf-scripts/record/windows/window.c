#include "perf-scripts/record/windows/window.h"

#include "lib/cli/message.h"
#include "perf-scripts/record/session/resolving.h"

#include <signal.h>

struct window *window_start(const struct settings *settings, struct window_folder *folder,
			    const struct targets *targets, pid_t command, struct error *err)
{
	struct window *window = calloc(1, sizeof(*window));
	struct recorder_job job = {
		.settings = settings,
		.arguments = { .front = getpid(), .command = command, .preload_folder = "" },
		.targets = targets,
	};

	if (!window) {
		error_nomem(err);
		return NULL;
	}
	job.files = &window->files;
	if (window_folder_stage(folder, &window->files, err)) {
		job.store = folder->store;
		if (recorder_process_start(&window->recorder, &job, NULL, err))
			return window;
		files_discard(&window->files);
	}
	files_close(&window->files);
	free(window);
	return NULL;
}

void window_free(struct window *window)
{
	close_pointee(&window->recorder.to);
	close_pointee(&window->recorder.from);
	files_close(&window->files);
	free(window);
}

bool window_begin(struct window *window, struct window_folder *folder, uint64_t from,
		  struct error *err)
{
	window->from = from ? from : window->recorder.began;
	window->state = WINDOW_SAMPLING;
	window->began = window_folder_publish(folder, &window->files, err);
	if (!window->began)
		window_end(window, 0);
	return window->began;
}

void window_end(struct window *window, uint64_t to)
{
	if (window->state > WINDOW_SAMPLING)
		return;
	window->to = to;
	window->state = WINDOW_ENDING;
	recorder_process_stop(&window->recorder);
}

static void skip(struct window *window)
{
	cli_warn("%s: this window could not be resolved, and is skipped",
		 window->files.names.resolved);
	files_remove(window->files.parent, &window->files.names);
	window->state = WINDOW_SKIPPED;
}

static void start_resolving(struct window *window, const struct settings *settings)
{
	CLEANUP(words_deinit) struct words words = { 0 };
	struct error err;

	resolve_words(&words, settings, &window->files.names);
	resolve_add_times(&words, window->from, window->to);
	words_add(&words, "--no-buildid-cache");
	window->state = WINDOW_RESOLVING;
	window->resolver = child_start(
		&words, (struct child_setup){ .finishes = true, .parent_death_signal = SIGKILL },
		&err);
	if (window->resolver < 0) {
		cli_report(&err);
		skip(window);
	}
}

void window_work(struct window *window, const struct settings *settings,
		 struct window_folder *folder, bool may_resolve)
{
	int status;

	if (child_poll(&window->recorder.pid, &window->status)) {
		window->state = window->began ? WINDOW_RECORDED : WINDOW_NOT_STARTED;
		if (!window->began)
			files_discard(&window->files);
	}
	if (window->state == WINDOW_RECORDED && may_resolve)
		start_resolving(window, settings);
	if (!child_poll(&window->resolver, &status))
		return;
	if (status != STATUS_DONE && status != STATUS_PARTIAL) {
		skip(window);
		return;
	}
	window_folder_keep(folder, &window->files);
	window->state = WINDOW_KEPT;
}
