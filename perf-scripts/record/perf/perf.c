#include "perf-scripts/record/perf/perf.h"

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/cli/message.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>

#define POLL_MS 20
/* EVLIST_CTL_CMD_MAX_LEN in perf's evlist.h. */
#define LONGEST_COMMAND 64

bool perf_has_ended(struct perf *perf)
{
	return !perf->pid || child_poll(&perf->pid, &perf->status);
}

static size_t count_lines(const char *text, size_t size)
{
	size_t lines = 0;

	for (size_t i = 0; i < size; i++)
		lines += text[i] == '\n';
	return lines;
}

/* A command a line. perf answers each between rounds of reading its rings, so only once ready. */
static bool command(struct perf *perf, const char *lines)
{
	struct pollfd answered = { .fd = perf->control, .events = POLLIN };
	char answers[64];

	if (send(perf->control, lines, strlen(lines), MSG_NOSIGNAL) < 0)
		return false;
	for (size_t due = count_lines(lines, strlen(lines)); due;) {
		ssize_t got;

		while (poll(&answered, 1, POLL_MS) <= 0)
			if (perf_has_ended(perf))
				return false;
		got = read(perf->control, answers, sizeof(answers));
		if (got <= 0)
			return false;
		due -= MIN(due, count_lines(answers, (size_t)got));
	}
	return true;
}

static bool has_output(const char *output)
{
	struct stat file;

	return stat(output, &file) == 0 && file.st_size;
}

/* Without the control socket, the sign is that it has begun its file. */
static bool wait_for_output(struct perf *perf, const char *output)
{
	while (!has_output(output)) {
		if (perf_has_ended(perf))
			return false;
		sleep_ns(POLL_MS * NS_PER_MS);
	}
	return true;
}

/* Reports of success, and a complaint of perf 7 about a file that we do not need. */
static bool is_routine(struct span line)
{
	static const char *const starts[] = { "[ perf record: Woken", "[ perf record: Captured",
					      "Events ", "Failed to open /proc/schedstat" };

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
		if (span_starts(line, starts[i]))
			return true;
	return !line.size || span_is(line, "Error:");
}

static void read_messages(const struct perf *perf, struct text *out)
{
	CLEANUP(text_deinit) struct text all = { 0 };

	if (lseek(perf->messages, 0, SEEK_SET) == 0)
		file_read_all(perf->messages, MIB, &all);
	for (struct span rest = text_span(&all); rest.size;) {
		struct span line = span_trim(span_cut(&rest, '\n'));

		/* The list of all its options follows this. */
		if (span_starts(line, "Usage: "))
			break;
		if (!is_routine(line))
			text_printf(out, "\n  %.*s", SPAN_ARGS(line));
	}
}

void perf_relay_messages(const struct perf *perf)
{
	CLEANUP(text_deinit) struct text said = { 0 };

	read_messages(perf, &said);
	if (said.size)
		cli_say("perf said:%s", said.data);
}

bool perf_explain_refusal(struct error *err)
{
	CLEANUP(text_deinit) struct text setting = { 0 };
	long level;

	file_read_at(AT_FDCWD, "/proc/sys/kernel/perf_event_paranoid", &setting);
	level = strtol(text_string(&setting), NULL, 10);
	error_code(
		err, EACCES,
		"the kernel does not permit this user to sample that (kernel.perf_event_paranoid is %ld)",
		level);
	if (geteuid() == 0)
		return error_hint(
			err,
			"a container needs CAP_PERFMON or CAP_SYS_ADMIN, and a seccomp profile that allows perf_event_open:\n"
			"  docker run --cap-add SYS_ADMIN, or kubectl debug --profile=sysadmin");
	if (level > 2)
		return error_hint(
			err,
			"run perfmap-record --sudo, or allow it: sudo sysctl kernel.perf_event_paranoid=2");
	return error_hint(
		err,
		"that allows only user code of your own processes, unless seccomp forbids even that; run perfmap-record --sudo");
}

static bool explain_failure(const struct perf *perf, struct error *err)
{
	CLEANUP(text_deinit) struct text said = { 0 };
	const char *text;

	read_messages(perf, &said);
	text = text_string(&said);
	if (strstr(text, "perf_event_paranoid") || strstr(text, "No permission to enable") ||
	    (strstr(text, "perf_event_open") && strstr(text, "not permitted")))
		return perf_explain_refusal(err);
	error_set(err, "perf record could not start (status %d)%s%s", perf->status,
		  *text ? ":" : "", text);
	if (strstr(text, "perf_event_mlock_kb") || strstr(text, "failed to mmap"))
		err->code = ENOMEM;
	/* perf tries to ignore a thread that exits while it opens its events, but may still fail.
	 */
	if (strstr(text, "Ignored open failure") || strstr(text, "No such process"))
		err->code = ESRCH;
	if (strstr(text, "unknown option") || strstr(text, "unknown switch") ||
	    strstr(text, "Ambiguous option"))
		err->code = EINVAL;
	/* Ubuntu's /usr/bin/perf is a script that wants the running kernel's own package. */
	if (strstr(text, "perf not found for kernel"))
		error_hint(err, "any version will do: PERF=/usr/lib/linux-tools/VERSION/perf");
	return false;
}

static bool spawn(struct perf *perf, struct words *words, bool controlled, struct error *err)
{
	/* Should we be killed, it still finishes its file. */
	struct child_setup setup = { .parent_death_signal = SIGINT };
	int ends[2] = { 0, 0 };

	perf->messages = memfd_create("perf messages", MFD_CLOEXEC);
	if (perf->messages < 0 ||
	    (controlled && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0))
		return error_errno(err, "cannot start perf");
	perf->control = ends[0];
	setup.out = setup.errors = perf->messages;
	if (controlled) {
		fcntl(ends[1], F_SETFD, 0);
		words_addf(words, "--control=fd:%d,%d", ends[1], ends[1]);
	}
	perf->pid = child_start(words, setup, err);
	perf->pid = MAX(perf->pid, 0);
	if (controlled)
		close(ends[1]);
	return perf->pid != 0;
}

bool perf_start(struct perf *perf, const struct words *options, int folder, const char *name,
		bool controlled, struct error *err)
{
	CLEANUP(words_deinit) struct words words = { 0 };
	/* perf inherits this descriptor, so no other user can change where its path leads. */
	AUTO_CLOSE int inherited = dup(folder);
	char output[64];

	snprintf(output, sizeof(output), "/proc/self/fd/%d/%s", inherited, name);
	perf_deinit(perf);
	words_add_all(&words, options);
	words_add(&words, "-o");
	words_add(&words, output);
	if (!spawn(perf, &words, controlled, err))
		return false;
	if (controlled ? command(perf, "ping\n") : wait_for_output(perf, output))
		return true;
	/* It may have done its whole job already, as with a small --max-size. */
	return (perf_stop(perf) && has_output(output)) || explain_failure(perf, err);
}

/* Takes back from its messages what it has said since they had this size. */
static bool take_answer(const struct perf *perf, off_t size, struct text *answer)
{
	return size >= 0 && lseek(perf->messages, size, SEEK_SET) == size &&
	       file_read_all(perf->messages, MIB, answer) && ftruncate(perf->messages, size) == 0 &&
	       lseek(perf->messages, size, SEEK_SET) == size;
}

/*
 * perf will not enable its dummy event by name, so all are enabled and the others disabled again.
 * The commands go together, to leave next to no time for a sample in between.
 */
void perf_enable_tracking(struct perf *perf)
{
	CLEANUP(text_deinit) struct text names = { 0 }, lines = { 0 };
	off_t said = lseek(perf->messages, 0, SEEK_END);

	if (!command(perf, "evlist\n") || !take_answer(perf, said, &names))
		return;
	text_printf(&lines, "enable\n");
	for (struct span rest = text_span(&names); rest.size;) {
		struct span name = span_cut(&rest, '\n');

		if (!span_starts(name, "dummy") &&
		    strlen("disable \n") + name.size < LONGEST_COMMAND)
			text_printf(&lines, "disable %.*s\n", SPAN_ARGS(name));
	}
	if (!lines.failed)
		command(perf, lines.data);
	take_answer(perf, said, &names);
}

bool perf_enable(struct perf *perf)
{
	return command(perf, "enable\n");
}

void perf_flush(const struct perf *perf)
{
	char answers[64];

	if (!perf->control)
		return;
	recv(perf->control, answers, sizeof(answers), MSG_DONTWAIT);
	send(perf->control, "ping\n", strlen("ping\n"), MSG_NOSIGNAL | MSG_DONTWAIT);
}

bool perf_stop(struct perf *perf)
{
	if (!perf_has_ended(perf)) {
		/* Unlike a signal, the command also gets through a wrapper script. */
		if (!perf->control ||
		    send(perf->control, "stop\n", strlen("stop\n"), MSG_NOSIGNAL) < 0)
			kill(-perf->pid, SIGINT);
		perf->status = child_wait(perf->pid);
		perf->pid = 0;
	}
	/* It ends itself with the signal that it got. */
	return perf->status == 0 || perf->status == 128 + SIGINT || perf->status == 128 + SIGTERM;
}

void perf_deinit(struct perf *perf)
{
	perf_stop(perf);
	if (perf->control > 0)
		close(perf->control);
	if (perf->messages > 0)
		close(perf->messages);
	*perf = (struct perf){ 0 };
}
