/* --follow: the loop that waits for signals, requests, the walker's records and the clock. */
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/cli/message.h"
#include "lib/follow/processes.h"

#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>

/* Without the walker, code must be seen by a poll to be named. With it, polls empty the ring. */
#define POLL_NS (10 * NS_PER_MS)
#define WALKED_POLL_NS (40 * NS_PER_MS)
#define PAUSE_PER_POLL_COST 30U
#define MAX_REQUEST_BYTES 64U

struct loop {
	struct follower follower;
	struct process perf; /* whose end is ours too, unless we serve */
	int signals;
	uint64_t poll_due;
	char request[MAX_REQUEST_BYTES];
	size_t request_size;
	bool is_done;
};

static void end_request(struct loop *loop)
{
	const struct span word = span_trim((struct span){ loop->request, loop->request_size });
	char text[MAX_REQUEST_BYTES + 1];
	struct error err;
	pid_t pid;

	loop->request_size = 0;
	snprintf(text, sizeof(text), "%.*s", SPAN_ARGS(word));
	if (!word.size)
		return;
	if (cli_pid(text, &pid, &err)) {
		follower_request(&loop->follower, pid);
		return;
	}
	error_prefix(&err, "standard input");
	cli_report(&err);
	loop->follower.failures++;
}

static void read_requests(struct loop *loop)
{
	char bytes[4096];
	const ssize_t size = read(STDIN_FILENO, bytes, sizeof(bytes));

	loop->is_done = size == 0 || (size < 0 && errno != EINTR && errno != EAGAIN);
	for (ssize_t i = 0; i < size; i++) {
		if (bytes[i] == '\n' || bytes[i] == '\r')
			end_request(loop);
		else if (loop->request_size < sizeof(loop->request))
			loop->request[loop->request_size++] = bytes[i];
	}
	if (loop->is_done)
		end_request(loop);
}

static void wait_until(struct loop *loop, uint64_t due)
{
	const struct follower *follower = &loop->follower;
	const uint64_t now = monotonic_ns();
	const struct timespec timeout = timespec_of(due > now ? due - now : 0);
	struct pollfd events[] = {
		{ loop->signals, POLLIN, 0 },
		{ follower->settings->serve ? STDIN_FILENO : -1, POLLIN, 0 },
		{ follower->walker ? walker_descriptor(follower->walker) : -1, POLLIN, 0 },
		{ loop->perf.pid ? loop->perf.pidfd : -1, POLLIN, 0 },
	};

	if (ppoll(events, ARRAY_SIZE(events), &timeout, NULL) <= 0)
		return;
	if (events[1].revents)
		read_requests(loop);
	loop->is_done |= events[0].revents || events[3].revents;
}

uint64_t cpu_time_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

static void poll_if_due(struct loop *loop)
{
	const uint64_t interval = loop->follower.walker ? WALKED_POLL_NS : POLL_NS;
	uint64_t cost;

	if (monotonic_ns() < loop->poll_due)
		return;
	cost = cpu_time_ns();
	follower_poll(&loop->follower);
	cost = cpu_time_ns() - cost;
	loop->poll_due = monotonic_ns() + MAX(interval, cost * PAUSE_PER_POLL_COST);
}

static void run(struct loop *loop)
{
	struct follower *follower = &loop->follower;

	while (!loop->is_done && (follower->settings->serve || follower->processes.count)) {
		const bool is_behind = follower_drain(follower);
		uint64_t due;

		poll_if_due(loop);
		due = follower->runtime->work ? follower->runtime->work(follower) : UINT64_MAX;
		due = MIN(due, loop->poll_due);
		follower_write_journals(follower);
		wait_until(loop, is_behind ? 0 : MIN(due, monotonic_ns() + WALKED_POLL_NS));
	}
}

/* Ctrl-C reaches the whole group, and perfmap-record wants us to outlast perf. */
static bool catch_signals(struct loop *loop, bool serve, struct error *err)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGHUP);
	if (serve) {
		signal(SIGINT, SIG_IGN);
		signal(SIGPIPE, SIG_IGN);
	} else {
		sigaddset(&signals, SIGINT);
	}
	sigprocmask(SIG_BLOCK, &signals, NULL);
	loop->signals = signalfd(-1, &signals, SFD_CLOEXEC);
	return loop->signals >= 0 || error_errno(err, "signalfd");
}

static bool start(struct loop *loop, struct error *err)
{
	const struct follow_settings *settings = loop->follower.settings;

	/* Each process takes five. */
	file_raise_limit();
	if (settings->perf && !settings->serve && !process_open(&loop->perf, settings->perf, err))
		return false;
	if (!follower_init(&loop->follower, err) || !catch_signals(loop, settings->serve, err))
		return false;
	if (settings->serve) {
		puts(settings->perf && !loop->follower.walker ? "ready without-walker" : "ready");
		fflush(stdout);
	}
	vec_for_each(pid, &settings->pids)
		follower_request(&loop->follower, *pid);
	return true;
}

int follow(const struct follow_runtime *runtime, const struct follow_settings *settings,
	   void *context)
{
	struct loop loop = {
		.follower = { .runtime = runtime, .settings = settings, .context = context },
		.signals = -1
	};
	struct error err;
	const bool started = start(&loop, &err);

	if (started)
		run(&loop);
	follower_finish(&loop.follower);
	close_pointee(&loop.signals);
	process_close(&loop.perf);
	if (!started)
		return cli_fail(&err);
	if (!loop.follower.failures)
		return STATUS_DONE;
	return loop.follower.followed ? STATUS_PARTIAL : STATUS_FAILED;
}
