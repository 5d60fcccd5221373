#include "perf-scripts/record/session/recorder_process.h"

#include "lib/base/file.h"

#include <fcntl.h>

/* sudo drops the environment, so all that the other half needs goes into its arguments. */
static pid_t raise_recorder(const struct recorder_job *job, char **argv, struct child_setup setup,
			    struct error *err)
{
	const struct settings *settings = job->settings;
	CLEANUP(words_deinit) struct words words = { 0 };

	words_add(&words, "sudo");
	words_add_tool(&words, "perfmap-record");
	for (argv++; *argv && argv != settings->command && strcmp(*argv, "--") != 0; argv++)
		words_add(&words, *argv);
	words_addf(&words, "--perf=%s", settings->perf_program);
	words_addf(&words, "--output=%s", job->files->names.resolved);
	recorder_arguments_add_option(&words, &job->arguments);
	/* Only the name, for messages: the command itself is never run from there. */
	if (settings->command) {
		words_add(&words, "--");
		words_add(&words, settings->command[0]);
	}
	/* It may ask for a password. */
	setup.keeps_terminal = true;
	return child_start(&words, setup, err);
}

static pid_t fork_recorder(const struct recorder_process *process, const struct recorder_job *job,
			   struct child_setup setup, struct error *err)
{
	pid_t pid = fork();

	if (pid < 0)
		error_errno(err, "cannot start the recorder");
	if (pid != 0)
		return pid;
	dup2(setup.in, STDIN_FILENO);
	dup2(setup.out, STDOUT_FILENO);
	close(process->to);
	_exit(recorder_run(job));
}

bool recorder_process_start(struct recorder_process *process, const struct recorder_job *job,
			    char **sudo_argv, struct error *err)
{
	int down[2] = { -1, -1 }, up[2] = { -1, -1 };
	struct child_setup setup;

	*process = (struct recorder_process){ .pid = -1, .to = -1, .from = -1 };
	if (pipe2(down, O_CLOEXEC) == 0 && pipe2(up, O_CLOEXEC) == 0) {
		*process = (struct recorder_process){ .to = down[1], .from = up[0] };
		setup = (struct child_setup){ .in = down[0], .out = up[1] };
		process->pid = sudo_argv ? raise_recorder(job, sudo_argv, setup, err)
					 : fork_recorder(process, job, setup, err);
	} else {
		error_errno(err, "cannot start the recorder");
		close_pointee(&down[1]);
	}
	close_pointee(&down[0]);
	close_pointee(&up[1]);
	if (process->pid > 0)
		return true;
	close_pointee(&process->to);
	close_pointee(&process->from);
	return false;
}

bool recorder_process_hear(struct recorder_process *process)
{
	const bool is_first = !process->was_heard;
	uint64_t *time = is_first ? &process->began : &process->ended;

	process->was_heard = true;
	if (read(process->from, time, sizeof(*time)) == sizeof(*time))
		return is_first;
	close_pointee(&process->from);
	return false;
}

/* Closing is not enough, since the recorder of the next window has inherited the pipe. */
void recorder_process_stop(struct recorder_process *process)
{
	if (process->to >= 0)
		file_write_all(process->to, "", 1);
	close_pointee(&process->to);
}
