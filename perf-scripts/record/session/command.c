#include "perf-scripts/record/session/command.h"

#include "lib/base/file.h"
#include "lib/cli/message.h"
#include "perf-scripts/record/programs/child.h"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

/* As a shell has it. */
#define STATUS_CANNOT_EXECUTE 126

bool command_prepare(struct command *command, struct error *err)
{
	AUTO_FREE char *program = find_program(command->argv[0]);
	int ends[2];

	if (!program)
		return error_errno(err, "cannot run %s", command->argv[0]);
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
		return error_errno(err, "cannot start %s", command->argv[0]);
	command->channel = ends[0];
	command->far_end = ends[1];
	return true;
}

/* Ours goes first, so that what the user's own words load is named as it loads. */
static void add_to_environment(const struct preload *preload)
{
	CLEANUP(text_deinit) struct text all = { 0 };
	const char *theirs = getenv(preload->variable);

	text_printf(&all, "%s%s%s", text_string(&preload->words), theirs ? " " : "",
		    theirs ? theirs : "");
	if (!all.failed)
		setenv(preload->variable, all.data, true);
}

static _Noreturn void hold_then_run(const struct command *command)
{
	char go;

	if (TEMP_FAILURE_RETRY(recv(command->far_end, &go, 1, 0)) != 1)
		_exit(STATUS_FAILED);
	if (command->preload && command->preload->variable)
		add_to_environment(command->preload);
	if (command->stdout_is_taken)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	if (command->ignores_children)
		signal(SIGCHLD, SIG_IGN);
	sigprocmask(SIG_SETMASK, &command->signal_mask, NULL);
	execvp(command->argv[0], command->argv);
	cli_say("cannot run %s: %s", command->argv[0], strerror(errno));
	_exit(STATUS_CANNOT_EXECUTE);
}

/* Its signals stay blocked, so those sent to the whole group show as pending in it. */
static _Noreturn void keep(const struct command *command)
{
	pid_t pids[2] = { getpid() }, ended;
	int status;

	close(command->channel);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	pids[1] = fork();
	if (pids[1] == 0)
		hold_then_run(command);
	/* Whoever reads the command's output must see its end, however long we stay. */
	dup2(command->far_end, STDIN_FILENO);
	closefrom(STDOUT_FILENO);
	send(STDIN_FILENO, pids, sizeof(pids), MSG_NOSIGNAL);
	while ((ended = wait(&status)) > 0)
		if (ended == pids[1])
			send(STDIN_FILENO, &status, sizeof(status), MSG_NOSIGNAL);
	_exit(STATUS_DONE);
}

void command_fork(struct command *command, int withheld)
{
	if (fork() == 0) {
		close_pointee(&withheld);
		keep(command);
	}
	close_pointee(&command->far_end);
}

bool command_meet(struct command *command, struct error *err)
{
	pid_t pids[2];

	close_pointee(&command->far_end);
	if (recv(command->channel, pids, sizeof(pids), 0) != sizeof(pids) || pids[1] < 0)
		return error_set(err, "cannot start %s: no more processes can be made",
				 command->argv[0]);
	return process_open(&command->keeper, pids[0], err) &&
	       process_open(&command->process, pids[1], err);
}

void command_release(struct command *command)
{
	if (!command->released)
		command->released = send(command->channel, "", 1, MSG_NOSIGNAL) == 1;
}

static bool has_signal(const struct process *process, const char *set, int signal)
{
	CLEANUP(text_deinit) struct text status = { 0 };
	struct error ignored;

	return process_read_file(process, "status", &status, &ignored) &&
	       process_status_has_signal(text_span(&status), set, signal);
}

void command_forward(const struct command *command, int signal)
{
	/* A script's background jobs ignore SIGINT, but whoever sends it to us wants an end. */
	if (signal == SIGINT && has_signal(&command->process, "SigIgn", SIGINT))
		process_signal(&command->process, SIGTERM);
	else if (!has_signal(&command->keeper, "ShdPnd", signal))
		process_signal(&command->process, signal);
}

void command_wait(struct command *command)
{
	int status;

	command->ended = true;
	if (recv(command->channel, &status, sizeof(status), 0) == sizeof(status))
		command->status = exit_status_of(status);
	else
		command->status = STATUS_FAILED;
}

void command_cancel(struct command *command)
{
	if (command->process.pid && !command->released) {
		process_signal(&command->process, SIGKILL);
		command_wait(command);
	}
}

void command_deinit(struct command *command)
{
	if (command->keeper.pid)
		process_signal(&command->keeper, SIGKILL);
	process_close(&command->process);
	process_close(&command->keeper);
}
