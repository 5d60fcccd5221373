#include "perf-scripts/record/programs/child.h"

#include "lib/base/file.h"
#include "lib/cli/message.h"

#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

void words_deinit(struct words *words)
{
	vec_for_each(word, words)
		free(*word);
	vec_deinit(words);
}

void words_addf(struct words *words, const char *format, ...)
{
	va_list args;
	bool ok;

	va_start(args, format);
	ok = vec_reserve(words, words->count + 2) &&
	     vasprintf(&words->items[words->count], format, args) >= 0;
	va_end(args);
	words->count += ok;
	words->failed |= !ok;
	if (words->items)
		words->items[words->count] = NULL;
}

void words_add(struct words *words, const char *word)
{
	words_addf(words, "%s", word);
}

void words_add_all(struct words *words, const struct words *more)
{
	vec_for_each(word, more)
		words_add(words, *word);
	words->failed |= more->failed;
}

void words_add_tool(struct words *words, const char *name)
{
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
	CLEANUP(text_deinit) struct text path = { 0 };

	if (self)
		text_printf(&path, "%s/%s", dirname(self), name);
	words_add(words, access(text_string(&path), X_OK) == 0 ? path.data : name);
}

/* Links are kept: some programs choose what to do by the name that they were run under. */
static char *absolute_program(struct span folder, const char *name)
{
	CLEANUP(text_deinit) struct text path = { 0 };
	AUTO_FREE char *here = get_current_dir_name();
	struct stat file;

	if (!span_starts(folder, "/") && name[0] != '/' && here)
		text_printf(&path, "%s/", here);
	text_printf(&path, "%.*s%s%s", SPAN_ARGS(folder), folder.size ? "/" : "", name);
	if (stat(text_string(&path), &file) != 0)
		return NULL;
	errno = EACCES;
	return S_ISREG(file.st_mode) && access(path.data, X_OK) == 0 ? strdup(path.data) : NULL;
}

char *find_program(const char *name)
{
	const char *path = getenv("PATH");
	struct span folders = span_of(path ? path : "/usr/local/bin:/usr/bin:/bin");
	char *found = NULL;

	if (strchr(name, '/'))
		return absolute_program(span_of(""), name);
	while (!found && folders.size)
		found = absolute_program(span_cut(&folders, ':'), name);
	errno = ENOENT;
	return found;
}

static void arrange_signals(struct child_setup setup)
{
	sigset_t blocked;

	if (!setup.keeps_terminal) {
		setpgid(0, 0);
		/* Outside the foreground group, a message to the terminal could stop it. */
		signal(SIGTTOU, SIG_IGN);
	}
	/* Ignoring a signal discards one that came for our group before the child had left it. */
	signal(SIGINT, SIG_IGN);
	signal(SIGINT, SIG_DFL);
	signal(SIGTERM, SIG_IGN);
	signal(SIGTERM, SIG_DFL);
	sigemptyset(&blocked);
	if (setup.finishes) {
		sigaddset(&blocked, SIGINT);
		sigaddset(&blocked, SIGTERM);
		sigaddset(&blocked, SIGHUP);
	}
	sigprocmask(SIG_SETMASK, &blocked, NULL);
	prctl(PR_SET_PDEATHSIG, setup.parent_death_signal);
}

void child_exec(const struct words *words, struct child_setup setup)
{
	arrange_signals(setup);
	errno = ENOMEM;
	if (!words->failed &&
	    dup2(setup.in ? setup.in : open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO) >=
		    0 &&
	    (!setup.out || dup2(setup.out, STDOUT_FILENO) >= 0) &&
	    (!setup.errors || dup2(setup.errors, STDERR_FILENO) >= 0))
		execvp(words->items[0], words->items);
}

pid_t child_start(const struct words *words, struct child_setup setup, struct error *err)
{
	int failure[2], cause = 0;
	pid_t pid;

	if (words->failed || pipe2(failure, O_CLOEXEC) != 0) {
		error_errno(err, "cannot start a program");
		return -1;
	}
	pid = fork();
	if (pid == 0) {
		child_exec(words, setup);
		cause = errno;
		file_write_all(failure[1], &cause, sizeof(cause));
		_exit(STATUS_FAILED);
	}
	close_pointee(&failure[1]);
	if (pid > 0 && TEMP_FAILURE_RETRY(read(failure[0], &cause, sizeof(cause))) > 0) {
		child_wait(pid);
		errno = cause;
		pid = -1;
	}
	if (pid < 0)
		error_errno(err, "cannot run %s", words->items[0]);
	close(failure[0]);
	return pid;
}

int exit_status_of(int wait_status)
{
	return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

int child_wait(pid_t pid)
{
	int status;

	if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) != pid)
		return STATUS_FAILED;
	return exit_status_of(status);
}

bool child_poll(pid_t *pid, int *status)
{
	if (*pid <= 0 || waitpid(*pid, status, WNOHANG) != *pid)
		return false;
	*status = exit_status_of(*status);
	*pid = 0;
	return true;
}

int child_run(const struct words *words, struct child_setup setup)
{
	struct error err;
	pid_t pid = child_start(words, setup, &err);

	return pid < 0 ? cli_fail(&err) : child_wait(pid);
}

int child_capture(const struct words *words, struct text *out)
{
	AUTO_CLOSE int answer = memfd_create("output", MFD_CLOEXEC);
	int status = answer < 0 ? STATUS_FAILED
				: child_run(words, (struct child_setup){ .out = answer });

	return lseek(answer, 0, SEEK_SET) == 0 && file_read_all(answer, MIB, out) ? status
										  : STATUS_FAILED;
}
