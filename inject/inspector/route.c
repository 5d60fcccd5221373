#include "inject/route.h"

#include "inject/checks/seccomp.h"
#include "inject/control/protocol.h"
#include "inject/embedded.h"
#include "inject/inspector/devtools.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

/* How long we wait on a port that was open before, and so may be a Worker's. */
#define GREETING_TIME NS_PER_SECOND
/* An inspector that we have opened is closed even when the time is up. */
#define CLOSING_TIME (2 * NS_PER_SECOND)
#define SEARCH_INTERVAL (10 * NS_PER_MS)

struct visit {
	const struct target *target;
	struct devtools session;
	struct tcp_socket listener;
	struct tcp_sockets earlier; /* the candidates from before the signal */
};

/* The result of the child that talks to the inspector, in memory that it shares with us. */
struct verdict {
	bool woken;
	struct error err;
};

static void add_base64(struct text *out, struct span bytes)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	uint32_t bits = 0, count = 0;

	for (size_t i = 0; i < bytes.size; i++) {
		bits = bits << 8 | (uint8_t)bytes.data[i];
		for (count += 8; count >= 6; count -= 6)
			text_add(out, (struct span){ &digits[bits >> (count - 6) & 63], 1 });
	}
	if (count)
		text_add(out, (struct span){ &digits[bits << (6 - count) & 63], 1 });
}

static bool load_agent(struct visit *visit, struct error *err)
{
	CLEANUP(text_deinit) struct text expression = { 0 };
	CLEANUP(text_deinit) struct text problem = { 0 };

	text_add(&expression, embedded_evaluation());
	text_add(&expression, span_of(".wake(require, '" AGENT_NAME "', '"));
	add_base64(&expression, embedded_agent());
	text_add(&expression, span_of("')"));
	if (expression.failed)
		return error_nomem(err);
	visit->session.connection.deadline = visit->target->deadline;
	if (devtools_evaluate(&visit->session, expression.data, &problem, err) && !problem.size)
		return true;
	if (problem.size)
		error_set(err, "%s", problem.data);
	error_prefix(err, "%d: cannot load the agent through its inspector", visit->target->pid);
	return error_hint(err,
			  "ptrace needs no file and no permission of Node's: perfmap-inject "
			  "--via ptrace %d",
			  visit->target->pid);
}

static bool is_among(const struct tcp_sockets *sockets, const struct tcp_socket *socket)
{
	vec_for_each(other, sockets)
		if (other->inode == socket->inode)
			return true;
	return false;
}

static bool left_open(const struct visit *visit, struct error *err)
{
	return error_hint(err,
			  "its inspector may still be open, on port %u: close it there with "
			  "process._debugEnd()",
			  visit->listener.port);
}

/* The request to close the inspector gets no answer, so we watch the port. */
static bool close_inspector(struct visit *visit, struct error *err)
{
	CLEANUP(text_deinit) struct text expression = { 0 };
	CLEANUP(text_deinit) struct text ignored = { 0 };
	AUTO_FREE struct tcp_sockets open = { 0 };
	uint64_t deadline = MAX(visit->target->deadline, monotonic_ns() + CLOSING_TIME);

	text_printf(&expression, "%.*s.close()", SPAN_ARGS(embedded_evaluation()));
	visit->session.connection.deadline = deadline;
	devtools_evaluate(&visit->session, text_string(&expression), &ignored, err);
	devtools_close(&visit->session);
	while (find_inspector_candidates(visit->target, &open, err) &&
	       is_among(&open, &visit->listener)) {
		if (monotonic_ns() > deadline)
			return error_set(err, "%d: timed out closing its inspector",
					 visit->target->pid);
		sleep_ns(NS_PER_MS);
	}
	return true;
}

static bool connect_to_open_inspector(struct visit *visit)
{
	struct error ignored;

	vec_for_each(listener, &visit->earlier)
		if (devtools_open(&visit->session, visit->target, listener,
				  monotonic_ns() + GREETING_TIME, &ignored))
			return true;
	return false;
}

/* SIGUSR1 would kill a target that has no handler for it. */
static bool send_signal(const struct target *target, struct error *err)
{
	CLEANUP(text_deinit) struct text status = { 0 };

	if (!process_read_file(&target->process, "status", &status, err))
		return false;
	if (!process_status_has_signal(text_span(&status), "SigCgt", SIGUSR1)) {
		error_set(err, "%d: it does not take SIGUSR1, so its inspector cannot be opened",
			  target->pid);
		return error_hint(err, "use ptrace: perfmap-inject --via ptrace %d", target->pid);
	}
	return process_signal(&target->process, SIGUSR1) ||
	       error_errno(err, "%d: cannot send SIGUSR1", target->pid);
}

static bool explain_silence(const struct target *target, struct error *err)
{
	if (err->code != ETIMEDOUT)
		return false;
	if (port_is_taken(target, DEFAULT_INSPECTOR_PORT))
		error_set(err, "%d: SIGUSR1 opened no inspector in time: port %d is already in use",
			  target->pid, DEFAULT_INSPECTOR_PORT);
	else
		error_set(err,
			  "%d: SIGUSR1 opened no inspector in time: the application may handle "
			  "that signal itself, or be in a long native call and open it afterwards",
			  target->pid);
	return error_hint(err, "use ptrace: perfmap-inject --via ptrace %d", target->pid);
}

static bool await_new_listener(struct visit *visit, struct error *err)
{
	AUTO_FREE struct tcp_sockets now = { 0 };

	while (find_inspector_candidates(visit->target, &now, err)) {
		vec_for_each(listener, &now) {
			if (is_among(&visit->earlier, listener))
				continue;
			visit->listener = *listener;
			return true;
		}
		if (!target_pause(visit->target, "its inspector", err))
			return explain_silence(visit->target, err);
		sleep_ns(SEARCH_INTERVAL);
	}
	return false;
}

static bool visit_inspector(struct visit *visit, struct error *err)
{
	const struct target *target = visit->target;
	struct error later;
	bool loaded;

	if (!find_inspector_candidates(target, &visit->earlier, err))
		return false;
	/* An inspector that someone else has opened is theirs to close. */
	if (connect_to_open_inspector(visit))
		return load_agent(visit, err);
	if (!send_signal(target, err) || !await_new_listener(visit, err))
		return false;
	if (!devtools_open(&visit->session, target, &visit->listener,
			   MAX(target->deadline, monotonic_ns() + CLOSING_TIME), err))
		return error_prefix(err, "%d: port %u", target->pid, visit->listener.port) ||
		       left_open(visit, err);
	loaded = load_agent(visit, err);
	if (!close_inspector(visit, loaded ? err : &later))
		return left_open(visit, err);
	return loaded;
}

static bool enter_namespace(const struct target *target, const char *path)
{
	AUTO_CLOSE int fd = openat(target->process.dir, path, O_RDONLY | O_CLOEXEC);

	return fd >= 0 && setns(fd, 0) == 0;
}

/* The owner of a rootless container may enter its network only from its user namespace. */
static bool enter_network(const struct target *target, struct error *err)
{
	if (process_shares_namespace(&target->process, "net") ||
	    enter_namespace(target, "ns/net") ||
	    (!process_shares_namespace(&target->process, "user") &&
	     enter_namespace(target, "ns/user") && enter_namespace(target, "ns/net")))
		return true;
	error_errno(err, "%d: cannot enter its network namespace", target->pid);
	return error_hint(err, "run as root with CAP_SYS_ADMIN, or inside its container");
}

/* Ctrl-C, or our parent's death, must not leave the inspector open. */
static _Noreturn void run_child(const struct target *target, struct verdict *verdict)
{
	struct visit visit = { .target = target, .session = DEVTOOLS_CLOSED };
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	setsid();
	verdict->woken =
		enter_network(target, &verdict->err) && visit_inspector(&visit, &verdict->err);
	_exit(EXIT_SUCCESS);
}

bool wake_by_inspector(struct target *target, struct error *err)
{
	struct verdict *verdict;
	bool woken;
	pid_t child;

	if (!seccomp_check(target, 0, err))
		return false;
	verdict = mmap(NULL, sizeof(*verdict), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
		       -1, 0);
	if (verdict == MAP_FAILED)
		return error_nomem(err);
	error_set(&verdict->err, "%d: our process that talks to its inspector has died",
		  target->pid);
	child = fork();
	if (child == 0)
		run_child(target, verdict);
	if (child < 0)
		error_errno(&verdict->err, "%d: cannot fork", target->pid);
	else
		waitpid(child, NULL, 0);
	woken = verdict->woken;
	*err = verdict->err;
	munmap(verdict, sizeof(*verdict));
	return woken;
}
