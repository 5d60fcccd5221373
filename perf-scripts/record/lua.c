#include "perf-scripts/record/lua.h"

#include "lib/base/file.h"
#include "lib/cli/message.h"

#include <sys/socket.h>

void follower_words(struct words *out, const struct files *files, const char *perf)
{
	words_add_tool(out, "perfmap-luajit");
	words_add(out, "--follow");
	words_add(out, "--serve");
	words_addf(out, "--journal-dir=%s/" KEPT_JOURNALS, files->folder);
	if (perf) {
		words_addf(out, "--perf=%s", perf);
		words_addf(out, "--stacks=%s/" KEPT_LUA_STACKS, files->folder);
	}
}

static _Noreturn void become_follower(int channel, const struct files *files)
{
	struct words words = { 0 };
	char number[16];
	pid_t perf;

	setpgid(0, 0);
	dup2(channel, STDOUT_FILENO);
	closefrom(STDERR_FILENO + 1);
	if (read(STDOUT_FILENO, &perf, sizeof(perf)) != sizeof(perf))
		_exit(STATUS_DONE);
	snprintf(number, sizeof(number), "%d", perf);
	follower_words(&words, files, perf ? number : NULL);
	child_exec(&words, (struct child_setup){ .in = STDOUT_FILENO });
	cli_say("cannot run perfmap-luajit: %s", strerror(errno));
	_exit(STATUS_FAILED);
}

bool follower_fork(struct follower *follower, const struct files *files, struct command *command,
		   struct error *err)
{
	int ends[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return error_errno(err, "cannot start perfmap-luajit");
	pid = fork();
	if (pid == 0) {
		close(ends[0]);
		if (command)
			command_fork(command, ends[1]);
		become_follower(ends[1], files);
	}
	close_pointee(&ends[1]);
	*follower = (struct follower){ .channel = ends[0] };
	return pid > 0 || error_errno(err, "cannot start perfmap-luajit");
}

/* Moves the next whole line into `line`. */
static bool next_answer(struct follower *follower, bool wait, char line[64])
{
	struct text *answers = &follower->answers;
	struct span rest, first;
	char chunk[512];

	while (!strchr(text_string(answers), '\n')) {
		ssize_t got =
			recv(follower->channel, chunk, sizeof(chunk), wait ? 0 : MSG_DONTWAIT);

		if (got <= 0 || answers->failed)
			return false;
		text_add(answers, (struct span){ chunk, (size_t)got });
	}
	rest = text_span(answers);
	first = span_cut(&rest, '\n');
	snprintf(line, 64, "%.*s", SPAN_ARGS(first));
	memmove(answers->data, rest.data, rest.size);
	text_truncate(answers, rest.size);
	return true;
}

bool follower_start(struct follower *follower, pid_t perf, struct error *err)
{
	char line[64];

	follower->started = send(follower->channel, &perf, sizeof(perf), MSG_NOSIGNAL) > 0 &&
			    next_answer(follower, true, line) && strcmp(line, "ready") == 0;
	return follower->started ||
	       error_set(err, "perfmap-luajit did not start, so Lua frames will have no names");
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

pid_t follower_next_failure(struct follower *follower, bool wait)
{
	char line[64];

	while (follower->started && next_answer(follower, wait && follower->unanswered, line)) {
		struct span answer = span_of(line);
		uint64_t pid;

		follower->unanswered -= follower->unanswered > 0;
		if (span_to_u64(span_cut(&answer, ' '), &pid) && span_is(answer, "failed"))
			return (pid_t)pid;
	}
	return 0;
}

void follower_finish(struct follower *follower)
{
	char line[64];

	if (follower->channel <= 0)
		return;
	shutdown(follower->channel, SHUT_WR);
	while (follower->started && next_answer(follower, true, line))
		continue;
	close(follower->channel);
	text_deinit(&follower->answers);
	*follower = (struct follower){ 0 };
}
