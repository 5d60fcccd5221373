#include "perf-scripts/record/session.h"

#include "lib/cli/message.h"
#include "perf-scripts/record/command.h"
#include "perf-scripts/record/preload.h"
#include "perf-scripts/record/recorder.h"
#include "perf-scripts/record/report.h"
#include "perf-scripts/record/resolving.h"
#include "perf-scripts/record/rotation.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/stat.h>

struct session {
	const struct settings *settings;
	struct files files;
	struct rotation rotation;
	char scratch[PATH_MAX]; /* where the files are, if the recording goes to stdout */
	char preload_folder[PATH_MAX];
	struct text node_options;
	struct command command;
	struct follower follower;
	int signals;
	pid_t recorder;
	int to_recorder, from_recorder;
	bool began;
	bool cut_short; /* the command was only a timer, and was ended for that */
};

/* They are read from a descriptor, so that none can land between two steps of the clean-up. */
static bool take_signals(struct session *session, struct error *err)
{
	struct sigaction hangup;
	sigset_t ours;

	sigemptyset(&ours);
	sigaddset(&ours, SIGINT);
	sigaddset(&ours, SIGTERM);
	sigaddset(&ours, SIGQUIT);
	sigaddset(&ours, SIGUSR1);
	sigaddset(&ours, SIGUSR2);
	sigaddset(&ours, SIGPIPE);
	/* nohup is respected. */
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
		sigaddset(&ours, SIGHUP);
	session->command.ignores_children = signal(SIGCHLD, SIG_DFL) == SIG_IGN;
	sigprocmask(SIG_BLOCK, &ours, &session->command.signal_mask);
	sigdelset(&ours, SIGPIPE);
	session->signals = signalfd(-1, &ours, SFD_CLOEXEC);
	return session->signals >= 0 || error_errno(err, "signalfd");
}

static bool prepare_files(struct session *session, struct error *err)
{
	const char *parent = getenv("TMPDIR");

	if (!settings_to_stdout(session->settings))
		return files_name(&session->files, session->settings->output, "", err) &&
		       rotation_begin(&session->rotation, &session->files, err);
	snprintf(session->scratch, PATH_MAX, "%s/perfmap-record.XXXXXX",
		 parent && *parent ? parent : "/var/tmp");
	if (!mkdtemp(session->scratch))
		return error_errno(err, "cannot make %s", session->scratch);
	return files_name(&session->files, session->scratch, "/perf.data", err) &&
	       rotation_begin(&session->rotation, &session->files, err);
}

static bool hold_command(struct session *session, struct error *err)
{
	const struct settings *settings = session->settings;
	struct command *command = &session->command;

	if (preload_suits(settings)) {
		if (preload_make(settings, session->preload_folder, &session->node_options, err))
			command->node_options = text_string(&session->node_options);
		else
			cli_report_warning(err);
	}
	if (!settings_launch(settings) || settings->sudo)
		command_fork(command, -1);
	else if (!follower_fork(&session->follower, &session->files, command, err))
		return false;
	return command_meet(command, err);
}

static struct briefing brief(const struct session *session)
{
	const struct settings *settings = session->settings;

	return (struct briefing){
		.front = getpid(),
		.user = geteuid(),
		.group = getegid(),
		.keeper = session->command.keeper.pid,
		.command = session->command.process.pid,
		.shows_progress =
			!settings->quiet && !(settings_launch(settings) && isatty(STDOUT_FILENO)),
		.preload_folder = session->preload_folder,
	};
}

/* sudo drops the environment, so all that the other half needs goes into its arguments. */
static pid_t raise_recorder(const struct session *session, char **argv, struct child_setup setup,
			    struct error *err)
{
	const struct settings *settings = session->settings;
	CLEANUP(words_deinit) struct words words = { 0 };
	struct briefing briefing = brief(session);

	words_add(&words, "sudo");
	words_add_tool(&words, "perfmap-record");
	for (argv++; *argv && argv != settings->command && strcmp(*argv, "--") != 0; argv++)
		words_add(&words, *argv);
	words_addf(&words, "--perf=%s", settings->perf_program);
	words_addf(&words, "--output=%s", session->files.resolved);
	briefing_add_option(&words, &briefing);
	/* Only the name, for messages: the command itself is never run from there. */
	if (settings->command) {
		words_add(&words, "--");
		words_add(&words, settings->command[0]);
	}
	/* It may ask for a password. */
	setup.keeps_terminal = true;
	return child_start(&words, setup, err);
}

static pid_t fork_recorder(struct session *session, struct child_setup setup, struct error *err)
{
	struct briefing briefing = brief(session);
	pid_t pid = fork();

	if (pid < 0)
		error_errno(err, "cannot start the recorder");
	if (pid != 0)
		return pid;
	dup2(setup.in, STDIN_FILENO);
	dup2(setup.out, STDOUT_FILENO);
	close(session->to_recorder);
	if (session->settings->command)
		close(session->command.channel);
	_exit(recorder_run(session->settings, &session->files, &briefing, &session->follower));
}

static bool start_recorder(struct session *session, char **argv, struct error *err)
{
	struct child_setup setup;
	int down[2], up[2];

	if (pipe2(down, O_CLOEXEC) != 0 || pipe2(up, O_CLOEXEC) != 0)
		return error_errno(err, "cannot start the recorder");
	session->to_recorder = down[1];
	session->from_recorder = up[0];
	setup = (struct child_setup){ .in = down[0], .out = up[1] };
	if (session->settings->sudo && geteuid() != 0)
		session->recorder = raise_recorder(session, argv, setup, err);
	else
		session->recorder = fork_recorder(session, setup, err);
	close(down[0]);
	close(up[1]);
	if (session->follower.channel)
		close(session->follower.channel);
	return session->recorder > 0;
}

static bool command_is_running(const struct session *session)
{
	return session->command.released && !session->command.ended;
}

static void end_timer(struct session *session)
{
	if (!command_is_running(session) || settings_launch(session->settings))
		return;
	session->cut_short = true;
	process_signal(&session->command.process, SIGTERM);
}

static void handle_signal(struct session *session)
{
	struct signalfd_siginfo signal;

	if (read(session->signals, &signal, sizeof(signal)) != sizeof(signal))
		return;
	if (command_is_running(session) && settings_launch(session->settings)) {
		/* A key at the terminal is the command's own business: it may well carry on. */
		if (signal.ssi_code == SI_KERNEL && signal.ssi_signo != SIGHUP)
			return;
		command_forward(&session->command, (int)signal.ssi_signo);
	}
	if (signal.ssi_signo == SIGUSR1 || signal.ssi_signo == SIGUSR2)
		return;
	end_timer(session);
	close_pointee(&session->to_recorder);
}

static void hear_recorder(struct session *session)
{
	char byte;

	if (read(session->from_recorder, &byte, 1) != 1) {
		close_pointee(&session->from_recorder);
		return;
	}
	/* A command that we were stopped from starting has left nothing to record. */
	if (session->to_recorder < 0 && settings_launch(session->settings)) {
		cli_say("stopped before %s began", session->command.argv[0]);
		return;
	}
	session->began = true;
	rotation_commit(&session->rotation);
	if (session->settings->command && session->to_recorder >= 0)
		command_release(&session->command);
}

static void handle_next_event(struct session *session)
{
	struct pollfd events[] = {
		{ session->signals, POLLIN, 0 },
		{ session->from_recorder, POLLIN, 0 },
		{ command_is_running(session) ? session->command.channel : -1, POLLIN, 0 },
	};

	poll(events, ARRAY_SIZE(events), -1);
	if (events[0].revents) {
		handle_signal(session);
	} else if (events[1].revents) {
		hear_recorder(session);
	} else if (events[2].revents) {
		command_wait(&session->command);
		close_pointee(&session->to_recorder);
	}
}

/* Returns the recorder's status, and leaves `began` false if there is nothing to resolve. */
static int supervise(struct session *session, char **argv)
{
	struct error err;
	int status;

	if ((session->settings->command && !hold_command(session, &err)) ||
	    !start_recorder(session, argv, &err))
		return cli_fail(&err);
	while (session->from_recorder >= 0)
		handle_next_event(session);
	status = child_wait(session->recorder);
	end_timer(session);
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

	session.command.argv = settings->command;
	session.command.stdout_is_taken = settings_to_stdout(settings);
	if (!take_signals(&session, &err) ||
	    (settings->command && !command_prepare(&session.command, &err)) ||
	    !prepare_files(&session, &err))
		return cli_fail(&err);
	status = supervise(&session, argv);
	if (session.began) {
		status = resolve_all(settings, &session.files, status);
		report_owner(settings);
	} else {
		rotation_undo(&session.rotation);
		status = status == STATUS_USAGE ? STATUS_USAGE : STATUS_FAILED;
	}
	if (session.scratch[0])
		remove_tree(session.scratch);
	while (command_is_running(&session) && !session.cut_short)
		handle_next_event(&session);
	command_cancel(&session.command);
	/* The recorder has tried too, but the command's processes may have been ending then. */
	if (session.preload_folder[0])
		preload_remove(session.preload_folder, &session.command.keeper);
	command_deinit(&session.command);
	text_deinit(&session.node_options);
	if (session.command.released && !session.cut_short && session.command.status)
		return session.command.status;
	return status;
}
