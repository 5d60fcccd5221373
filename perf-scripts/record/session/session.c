#include "perf-scripts/record/session/session.h"

#include "lib/bundle/tree.h"
#include "lib/cli/message.h"
#include "perf-scripts/record/output/rotation.h"
#include "perf-scripts/record/runtimes/routes.h"
#include "perf-scripts/record/session/control.h"
#include "perf-scripts/record/session/recorder_process.h"
#include "perf-scripts/record/session/resolving.h"

#include <fcntl.h>

struct session {
	const struct settings *settings;
	struct control control;
	struct files files;
	char temporary[PATH_MAX]; /* where the files are, if the recording goes to stdout */
	struct preload preload;
	const struct agent_operations *preloaded; /* whose it is, or NULL */
	struct recorder_job job;
	struct recorder_process recorder;
	bool began;
};

static bool stage_files(struct session *session, struct error *err)
{
	CLEANUP(text_deinit) struct text name = { 0 };
	const char *parent = getenv("TMPDIR");

	if (settings_to_stdout(session->settings)) {
		snprintf(session->temporary, PATH_MAX, "%s/perfmap-record.XXXXXX",
			 parent && *parent ? parent : "/var/tmp");
		if (!mkdtemp(session->temporary))
			return error_errno(err, "cannot make %s", session->temporary);
		text_printf(&name, "%s/perf.data", session->temporary);
	}
	if (!files_stage(&session->files, name.size ? name.data : session->settings->output, err))
		return false;
	if (rotation_check(&session->files, err))
		return true;
	files_discard(&session->files);
	return false;
}

static void offer_agent(struct session *session)
{
	struct error err;

	for (size_t i = 0; runtimes[i] && !session->preloaded; i++) {
		if (!route_has_agent(runtimes[i], session->settings))
			continue;
		if (!runtimes[i]->agent->offer(session->settings, &session->preload, &err))
			cli_report_warning(&err);
		if (session->preload.variable)
			session->preloaded = runtimes[i]->agent;
	}
	session->control.command.preload = &session->preload;
}

static void fork_command(void *command, int withheld)
{
	command_fork(command, withheld);
}

/*
 * Under Yama a user may read only descendants. So the follower that is of use without privileges is
 * forked now, and itself forks the command.
 */
static bool hold_command(struct session *session, struct error *err)
{
	const struct settings *settings = session->settings;
	struct command *command = &session->control.command;

	offer_agent(session);
	for (size_t i = 0; runtimes[i] && settings_launch(settings) && !settings->sudo; i++) {
		struct follower_job job = { runtimes[i], settings, &session->files, fork_command,
					    command };

		if (runtimes[i]->follows_without_bpf)
			return follower_fork(&session->job.followers[i], &job, err) &&
			       command_meet(command, err);
	}
	command_fork(command, -1);
	return command_meet(command, err);
}

static bool start_recorder(struct session *session, char **argv, struct error *err)
{
	const struct settings *settings = session->settings;
	struct recorder_job *job = &session->job;
	bool started;

	job->settings = settings;
	job->files = &session->files;
	job->arguments = (struct recorder_arguments){
		.front = getpid(),
		.user = geteuid(),
		.group = getegid(),
		.keeper = session->control.command.keeper.pid,
		.command = session->control.command.process.pid,
		.shows_progress =
			!settings->quiet && !(settings_launch(settings) && isatty(STDOUT_FILENO)),
		.preload_folder = session->preload.folder,
	};
	started = recorder_process_start(&session->recorder, job,
					 settings->sudo && geteuid() != 0 ? argv : NULL, err);
	for (size_t i = 0; i < MOST_RUNTIMES; i++)
		if (job->followers[i].channel)
			close(job->followers[i].channel);
	return started;
}

static void begin(struct session *session)
{
	const struct settings *settings = session->settings;
	struct control *control = &session->control;
	struct error err;

	/* A command that we were stopped from starting has left nothing to record. */
	if (control->wants_end && settings_launch(settings)) {
		cli_say("stopped before %s began", settings->command[0]);
		return;
	}
	session->began = rotation_commit(&session->files, !settings->perf.several_files, &err);
	if (!session->began) {
		cli_report(&err);
		control->wants_end = true;
	}
	if (settings->command && !control->wants_end)
		command_release(&control->command);
}

/* Returns the recorder's status, and leaves `began` false if there is nothing to resolve. */
static int supervise(struct session *session, char **argv)
{
	struct recorder_process *recorder = &session->recorder;
	struct error err;
	int status;

	if ((session->settings->command && !hold_command(session, &err)) ||
	    !start_recorder(session, argv, &err))
		return cli_fail(&err);
	while (recorder->from >= 0) {
		if (control_wait(&session->control, recorder->from, -1) &&
		    recorder_process_hear(recorder))
			begin(session);
		if (session->control.wants_end)
			recorder_process_stop(recorder);
	}
	status = child_wait(recorder->pid);
	control_end_timer(&session->control);
	if (status == STATUS_DONE || status == STATUS_PARTIAL || !session->began)
		return status;
	cli_say("the recorder ended with status %d", status);
	return STATUS_PARTIAL;
}

int session_run(const struct settings *settings, char **argv)
{
	struct session session = { .settings = settings };
	struct error err;
	int status;

	if (!control_init(&session.control, settings, &err) || !stage_files(&session, &err))
		return cli_fail(&err);
	status = supervise(&session, argv);
	if (session.began) {
		status = resolve_all(settings, &session.files, session.recorder.began,
				     session.recorder.ended, status);
	} else {
		files_discard(&session.files);
		status = status == STATUS_USAGE ? STATUS_USAGE : STATUS_FAILED;
	}
	files_close(&session.files);
	if (session.temporary[0])
		tree_remove(AT_FDCWD, session.temporary);
	control_wait_for_command(&session.control);
	/* The recorder has tried too, but the command's processes may have been ending then. */
	if (session.preloaded)
		session.preloaded->withdraw(session.preload.folder,
					    &session.control.command.keeper);
	text_deinit(&session.preload.words);
	return control_finish(&session.control, status);
}
