#include "perf-scripts/record/recorder/follower.h"

#include "lib/base/clock.h"
#include "lib/cli/message.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

#define LINE_SIZE 64
#define FOR_EVER UINT64_MAX

void follower_words(struct words *out, const struct follower_job *job, const char *perf)
{
	const struct runtime_support *runtime = job->runtime;

	words_add_tool(out, runtime->follower);
	words_add(out, "--follow");
	words_add(out, "--serve");
	words_addf(out, "--journal-dir=%s", bundle_journal("").path);
	if (!perf)
		return;
	words_addf(out, "--perf=%s", perf);
	words_addf(out, "--stacks=%s", bundle_stacks(runtime->walker).path);
	vec_for_each(option, &job->settings->follower_options)
		if (runtime->follower_option && strcmp(*option, runtime->follower_option) == 0)
			words_add(out, *option);
}

static _Noreturn void become_follower(int channel, const struct follower_job *job)
{
	struct words words = { 0 };
	char number[16];
	pid_t perf;

	setpgid(0, 0);
	dup2(channel, STDOUT_FILENO);
	if (fchdir(job->files->bundle.fd) != 0)
		_exit(STATUS_FAILED);
	closefrom(STDERR_FILENO + 1);
	if (read(STDOUT_FILENO, &perf, sizeof(perf)) != sizeof(perf))
		_exit(STATUS_DONE);
	snprintf(number, sizeof(number), "%d", perf);
	follower_words(&words, job, perf ? number : NULL);
	child_exec(&words, (struct child_setup){ .in = STDOUT_FILENO });
	cli_say("cannot run %s: %s", job->runtime->follower, strerror(errno));
	_exit(STATUS_FAILED);
}

bool follower_fork(struct follower *follower, const struct follower_job *job, struct error *err)
{
	int ends[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return error_errno(err, "cannot start %s", job->runtime->follower);
	pid = fork();
	if (pid == 0) {
		close(ends[0]);
		if (job->first)
			job->first(job->context, ends[1]);
		become_follower(ends[1], job);
	}
	close_pointee(&ends[1]);
	*follower = (struct follower){ .channel = ends[0], .pid = pid };
	return pid > 0 || error_errno(err, "cannot start %s", job->runtime->follower);
}

static bool is_readable_by(int fd, uint64_t deadline)
{
	struct pollfd event = { .fd = fd, .events = POLLIN };
	struct timespec left = timespec_of(deadline - MIN(deadline, monotonic_ns()));

	return ppoll(&event, 1, deadline == FOR_EVER ? NULL : &left, NULL) > 0;
}

/* Moves the next whole line into `line`. */
static bool next_answer(struct follower *follower, uint64_t deadline, char line[LINE_SIZE])
{
	struct text *answers = &follower->answers;
	struct span rest, first;
	char chunk[512];

	while (!strchr(text_string(answers), '\n')) {
		ssize_t got = is_readable_by(follower->channel, deadline)
				      ? recv(follower->channel, chunk, sizeof(chunk), 0)
				      : 0;

		if (got <= 0 || answers->failed)
			return false;
		text_add(answers, (struct span){ chunk, (size_t)got });
	}
	rest = text_span(answers);
	first = span_cut(&rest, '\n');
	snprintf(line, LINE_SIZE, "%.*s", SPAN_ARGS(first));
	memmove(answers->data, rest.data, rest.size);
	text_truncate(answers, rest.size);
	return true;
}

bool follower_start(struct follower *follower, pid_t perf)
{
	char line[LINE_SIZE];

	follower->started = send(follower->channel, &perf, sizeof(perf), MSG_NOSIGNAL) > 0 &&
			    next_answer(follower, FOR_EVER, line) &&
			    span_starts(span_of(line), "ready");
	follower->has_walker = follower->started && perf && strcmp(line, "ready") == 0;
	return follower->started;
}

bool follower_add(struct follower *follower, pid_t pid)
{
	char line[16];
	int size = snprintf(line, sizeof(line), "%d\n", pid);

	if (!follower->started || send(follower->channel, line, (size_t)size, MSG_NOSIGNAL) != size)
		return false;
	follower->unanswered++;
	return true;
}

pid_t follower_next_failure(struct follower *follower, uint64_t deadline)
{
	char line[LINE_SIZE];

	while (follower->unanswered && next_answer(follower, deadline, line)) {
		struct span answer = span_of(line);
		uint64_t pid;

		follower->unanswered--;
		if (span_to_u64(span_cut(&answer, ' '), &pid) && span_is(answer, "failed"))
			return (pid_t)pid;
	}
	return 0;
}

bool follower_has_ended(const struct follower *follower)
{
	struct pollfd event = { .fd = follower->channel, .events = POLLRDHUP };

	return poll(&event, 1, 0) > 0;
}

void follower_finish(struct follower *follower)
{
	char line[LINE_SIZE];

	if (follower->channel <= 0)
		return;
	shutdown(follower->channel, SHUT_WR);
	while (follower->started && next_answer(follower, FOR_EVER, line))
		continue;
	close(follower->channel);
	/* This fails at once for a follower that the user's process has forked. */
	if (follower->pid > 0)
		waitpid(follower->pid, NULL, 0);
	text_deinit(&follower->answers);
	*follower = (struct follower){ 0 };
}
