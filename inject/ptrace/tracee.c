#include "inject/ptrace/tracee.h"

#include "inject/cpu.h"
#include "inject/ptrace/call.h"
#include "lib/base/file.h"

#include <sys/ptrace.h>
#include <sys/wait.h>

#define SYSCALL_TRAP (SIGTRAP | 0x80)
#define INTERRUPT_TRAP (SIGTRAP | PTRACE_EVENT_STOP << 8)
/* glibc and musl signal every thread with one of these to change the user or the group. */
#define FIRST_LIBC_SIGNAL 32
#define LAST_LIBC_SIGNAL 34
#define RELEASE_TIME NS_PER_SECOND
#define WAIT_SLICE (2 * NS_PER_MS)

bool tracee_lost(const struct tracee *tracee, struct error *err)
{
	if (errno == ESRCH)
		return error_code(err, ESRCH,
				  "%d: it exited or ran another program during the attach",
				  tracee->target->pid);
	return error_errno(err, "%d: thread %d", tracee->target->pid, tracee->tid);
}

bool tracee_is_dead(const struct tracee *tracee)
{
	unsigned long unused;

	return tracee->stopped && ptrace(PTRACE_GETEVENTMSG, tracee->tid, NULL, &unused) != 0 &&
	       errno == ESRCH;
}

/*
 * The stop is looked at, not collected: collecting it would clear a signal that the thread was
 * about to take, and lose that signal if we died next.
 */
static bool await_event(pid_t tid, uint64_t deadline, siginfo_t *event)
{
	const struct timespec slice = timespec_of(WAIT_SLICE);
	sigset_t child;

	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	for (;;) {
		event->si_pid = 0;
		if (waitid(P_PID, (id_t)tid, event,
			   WSTOPPED | WEXITED | WNOWAIT | WNOHANG | __WALL))
			errno = ESRCH;
		else if (event->si_pid)
			return true;
		else
			errno = ETIMEDOUT;
		if (errno == ESRCH || monotonic_ns() > deadline)
			return false;
		sigtimedwait(&child, NULL, &slice);
	}
}

/* Sets errno when it fails. */
static enum tracee_stop await_stop(struct tracee *tracee, uint64_t deadline)
{
	siginfo_t event;

	if (!await_event(tracee->tid, deadline, &event))
		return TRACEE_FAILED;
	if (event.si_code != CLD_TRAPPED) {
		/* The target's exit, or its exec, waits for this. */
		waitpid(tracee->tid, NULL, __WALL);
		errno = ESRCH;
		return TRACEE_FAILED;
	}
	tracee->stopped = true;
	if (event.si_status == SYSCALL_TRAP)
		return TRACEE_AT_SYSCALL;
	if (event.si_status == INTERRUPT_TRAP)
		return TRACEE_INTERRUPTED;
	/* With an event in its upper bits, it is the whole process that has been stopped. */
	tracee->signal = event.si_status >> 8 ? 0 : event.si_status;
	return TRACEE_DISTURBED;
}

static bool resume(struct tracee *tracee, enum __ptrace_request how)
{
	long signal = tracee->signal;

	tracee->stopped = false;
	tracee->signal = 0;
	return ptrace(how, tracee->tid, NULL, signal) == 0;
}

/* We wait for SIGCHLD. Ctrl-Z would leave the thread stopped, perhaps with the loader's lock. */
static void hold_signals(int how)
{
	sigset_t held;

	sigemptyset(&held);
	sigaddset(&held, SIGCHLD);
	sigaddset(&held, SIGTSTP);
	sigprocmask(how, &held, NULL);
}

void tracee_release(struct tracee *tracee)
{
	if (!tracee->tid)
		return;
	/* Only a stopped thread can be let go, and a killed one has to be reaped. */
	if (!tracee->stopped || !resume(tracee, PTRACE_DETACH)) {
		ptrace(PTRACE_INTERRUPT, tracee->tid, NULL, NULL);
		if (await_stop(tracee, monotonic_ns() + RELEASE_TIME) != TRACEE_FAILED)
			resume(tracee, PTRACE_DETACH);
	}
	tracee->tid = 0;
	hold_signals(SIG_UNBLOCK);
}

/* The agent lets these in while it starts its thread, and libc waits until each is handled. */
static bool is_libcs(int signal)
{
	return signal >= FIRST_LIBC_SIGNAL && signal <= LAST_LIBC_SIGNAL;
}

bool tracee_step(struct tracee *tracee, struct error *err)
{
	enum tracee_stop stop = TRACEE_INTERRUPTED;

	/* A SIGCONT shows as an interrupt. */
	while (stop == TRACEE_INTERRUPTED || (stop == TRACEE_DISTURBED && is_libcs(tracee->signal)))
		stop = resume(tracee, PTRACE_SYSCALL) ? await_stop(tracee, tracee->target->deadline)
						      : TRACEE_FAILED;
	if (stop == TRACEE_DISTURBED)
		return error_set(err, "%d: the process was stopped during the attach",
				 tracee->target->pid);
	return stop == TRACEE_AT_SYSCALL || tracee_lost(tracee, err);
}

/* "NUMBER ARGUMENT..." of the call that it is blocked in. Reading it needs the right to attach. */
static bool check_parked(const struct target *target, pid_t tid, bool *parked, struct error *err)
{
	CLEANUP(text_deinit) struct text text = { 0 };
	uint64_t number, events;
	struct span line;
	char path[48];

	*parked = false;
	snprintf(path, sizeof(path), "task/%d/syscall", tid);
	if (!file_read_at(target->process.dir, path, &text))
		return (errno != EPERM && errno != EACCES) || target_explain_denial(target, err);
	line = text_span(&text);
	if (!span_to_u64(span_word(&line), &number))
		return true;
	span_word(&line);
	span_word(&line);
	*parked = span_to_hex(span_word(&line), &events) && is_libuv_poll(number, events);
	return true;
}

/*
 * Threads are listed by age, and the oldest that waits for events is a timer of Node's own. Sets 0
 * while another injector has any thread, so that two never load the agent side by side.
 */
static bool choose_thread(const struct target *target, pid_t *chosen, struct error *err)
{
	AUTO_FREE struct pids threads = { 0 };
	bool parked = false;

	*chosen = 0;
	if (!process_threads(&target->process, &threads, err))
		return false;
	vec_for_each(tid, &threads) {
		if (*tid == target->pid)
			continue;
		if (target_status_number(target, *tid, "TracerPid"))
			break;
		if (!check_parked(target, *tid, &parked, err))
			return false;
		if (parked) {
			*chosen = *tid;
			break;
		}
	}
	return true;
}

/* Lets the thread go again if it turns out not to be waiting for events. */
static bool try_seize(struct tracee *tracee, pid_t tid)
{
	const struct target *target = tracee->target;

	/* Without this option, a stop at a system call becomes a fatal SIGTRAP if we die in it. */
	if (ptrace(PTRACE_SEIZE, tid, NULL, (long)PTRACE_O_TRACESYSGOOD) != 0)
		return false;
	tracee->tid = tid;
	hold_signals(SIG_BLOCK);
	if (ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) != 0 ||
	    await_stop(tracee, target->deadline) != TRACEE_INTERRUPTED || !call_is_safe(tracee))
		tracee_release(tracee);
	return true;
}

bool tracee_seize_parked(struct tracee *tracee, struct target *target, struct error *err)
{
	/* A thread that another injector has just taken, or that is exiting, is refused too. */
	int refusals_left = 20;
	pid_t tid;

	*tracee = (struct tracee){ .target = target };
	for (;;) {
		if (!target_recognise(target, err) || !target_check_running(target, err) ||
		    !choose_thread(target, &tid, err))
			return false;
		if (tid && !try_seize(tracee, tid) && errno != ESRCH && !refusals_left--)
			return target_explain_denial(target, err);
		/* An exec would now end this thread, so the mappings that we read here stay valid.
		 */
		if (tracee->tid)
			return target_recognise(target, err);
		if (!target_pause(target, "a thread that is idle and not being traced", err))
			return false;
	}
}
