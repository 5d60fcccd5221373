#include "perf-scripts/record/session/control.h"

#include <poll.h>
#include <sys/signalfd.h>

/* They are read from a descriptor, so that none can land between two steps of the clean-up. */
static bool take_signals(struct control *control, struct error *err)
{
	static const int taken[] = { SIGINT, SIGTERM, SIGQUIT, SIGUSR1, SIGUSR2, SIGPIPE, SIGCHLD };
	struct sigaction hangup;
	sigset_t ours;

	sigemptyset(&ours);
	for (size_t i = 0; i < ARRAY_SIZE(taken); i++)
		sigaddset(&ours, taken[i]);
	/* nohup is respected. */
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
		sigaddset(&ours, SIGHUP);
	control->command.ignores_children = signal(SIGCHLD, SIG_DFL) == SIG_IGN;
	sigprocmask(SIG_BLOCK, &ours, &control->command.signal_mask);
	sigdelset(&ours, SIGPIPE);
	control->signals = signalfd(-1, &ours, SFD_CLOEXEC);
	return control->signals >= 0 || error_errno(err, "signalfd");
}

bool control_init(struct control *control, const struct settings *settings, struct error *err)
{
	*control = (struct control){
		.settings = settings,
		.command = { .argv = settings->command,
			     .stdout_is_taken = settings_to_stdout(settings) },
	};
	return take_signals(control, err) &&
	       (!settings->command || command_prepare(&control->command, err));
}

static bool command_is_running(const struct control *control)
{
	return control->command.released && !control->command.ended;
}

void control_end_timer(struct control *control)
{
	if (!command_is_running(control) || settings_launch(control->settings))
		return;
	control->cut_short = true;
	process_signal(&control->command.process, SIGTERM);
}

static void handle_signal(struct control *control)
{
	struct signalfd_siginfo signal;

	if (read(control->signals, &signal, sizeof(signal)) != sizeof(signal) ||
	    signal.ssi_signo == SIGCHLD)
		return;
	if (command_is_running(control) && settings_launch(control->settings)) {
		/* A key at the terminal is the command's own business: it may well carry on. */
		if (signal.ssi_code == SI_KERNEL && signal.ssi_signo != SIGHUP)
			return;
		command_forward(&control->command, (int)signal.ssi_signo);
	}
	if (signal.ssi_signo == SIGUSR1 || signal.ssi_signo == SIGUSR2)
		return;
	control_end_timer(control);
	control->wants_end = true;
}

/* A signal goes first: a command must not be released after its user has asked for an end. */
bool control_wait(struct control *control, int fd, int timeout_ms)
{
	struct pollfd events[] = {
		{ control->signals, POLLIN, 0 },
		{ fd, POLLIN, 0 },
		{ command_is_running(control) ? control->command.channel : -1, POLLIN, 0 },
	};

	poll(events, ARRAY_SIZE(events), timeout_ms);
	if (events[0].revents) {
		handle_signal(control);
		return false;
	}
	if (events[2].revents) {
		command_wait(&control->command);
		control->wants_end = true;
	}
	return events[1].revents;
}

void control_wait_for_command(struct control *control)
{
	while (command_is_running(control) && !control->cut_short)
		control_wait(control, -1, -1);
	command_cancel(&control->command);
}

int control_finish(struct control *control, int status)
{
	const struct command *command = &control->command;

	command_deinit(&control->command);
	return command->released && !control->cut_short && command->status ? command->status
									   : status;
}
