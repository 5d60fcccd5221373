#include "inject/agent/threads/probe.h"

#include "inject/agent/session.h"
#include "inject/agent/sys/proc_self.h"
#include "inject/agent/threads/visit.h"
#include "inject/cpu.h"

#define ANSWER_TIME (50 * NS_PER_MS)
#define OFFER_TIME (5 * NS_PER_MS)
#define TAKEN_TIME (50 * NS_PER_MS)

/*
 * A busy thread may have been stopped inside malloc(), so it cannot call RequestInterrupt() itself.
 * It offers its isolate to the agent's thread instead, and stands still meanwhile, because a Worker
 * that ran on could free the isolate under us. It does not stand for long: it may hold a lock that
 * the call needs.
 */
enum phase {
	PHASE_OVER,
	PHASE_SENT,
	PHASE_ENTERED,
	PHASE_OFFERED,
	PHASE_TAKEN
};

/*
 * SIGURG is ignored by default, so one that arrives late, even after an exec, does nothing. The
 * others are real-time signals, which JavaScript cannot listen to.
 */
static const int candidates[] = { SIGURG, 61, 60, 59 };

/* One probe at a time. */
static struct {
	atomic_uint phase;
	_Atomic(struct thread *) thread;
	_Atomic(struct isolate *) isolate;
	atomic_bool unsure;
} current;

static void enter_phase(enum phase phase)
{
	current.phase = phase;
	futex_wake(&current.phase);
}

static void offer(void)
{
	enter_phase(PHASE_OFFERED);
	futex_await(&current.phase, PHASE_OFFERED, OFFER_TIME);
	if (!advance(&current.phase, PHASE_OFFERED, PHASE_OVER))
		futex_await(&current.phase, PHASE_TAKEN, TAKEN_TIME);
}

static void answer(struct thread *thread, const ucontext_t *context)
{
	/* The call that has just returned may be the one that unmapped a Worker's isolate. */
	bool unsafe = context_left_syscall(context) && !context_was_cut_short(context) &&
		      thread->tid != sys_getpid();
	struct isolate *isolate = unsafe ? NULL : v8_own_isolate();
	bool wanted = isolate && step_takes_visit(thread->step);

	current.isolate = isolate;
	current.unsure = unsafe;
	if (wanted && context_was_polling(context) && context_shares_stack(context)) {
		/*
		 * Between two turns of its event loop a thread holds no lock, and may do anything.
		 */
		enter_phase(PHASE_OVER);
		visit(thread, isolate);
	} else if (wanted && !thread->interrupt_requested) {
		offer();
	} else {
		enter_phase(PHASE_OVER);
	}
}

static void on_signal(int number, siginfo_t *info, void *context)
{
	struct thread *thread = current.thread;
	int saved = errno;

	(void)number;
	(void)info;
	if (thread && thread->tid == sys_gettid() &&
	    advance(&current.phase, PHASE_SENT, PHASE_ENTERED)) {
		/* A signal that comes late can find the next probe under way. */
		if (thread == current.thread)
			answer(thread, context);
		else
			enter_phase(PHASE_OVER);
	}
	errno = saved;
}

static void on_interrupt(struct isolate *isolate, void *data)
{
	struct thread *thread = data;
	int saved = errno;

	/* A request can outlast its session, and its place in the table. */
	if (thread->tid == sys_gettid()) {
		thread->interrupt_requested = false;
		visit(thread, isolate);
	}
	errno = saved;
}

/*
 * The application may take a signal over at any time, so look before each use. 0 if none is left.
 */
static int claim_signal(void)
{
	/* Go's threads, in an add-on, have no room for a handler but on their alternate stack. */
	struct sigaction ours = { .sa_sigaction = on_signal,
				  .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK };
	struct sigaction theirs;

	for (size_t i = 0; i < ARRAY_SIZE(candidates); i++) {
		if (sigaction(candidates[i], NULL, &theirs) != 0)
			continue;
		if (theirs.sa_sigaction == on_signal ||
		    (theirs.sa_handler == SIG_DFL && sigaction(candidates[i], &ours, NULL) == 0))
			return candidates[i];
	}
	session_fail(FAULT_SIGNALS);
	return 0;
}

void probe_deinit(void)
{
	const struct sigaction ignore = { .sa_handler = SIG_IGN },
			       reset = { .sa_handler = SIG_DFL };
	struct sigaction now;

	for (size_t i = 0; i < ARRAY_SIZE(candidates); i++) {
		if (sigaction(candidates[i], NULL, &now) != 0 || now.sa_sigaction != on_signal)
			continue;
		/* Ignoring a signal discards those that are pending. */
		sigaction(candidates[i], &ignore, NULL);
		sigaction(candidates[i], &reset, NULL);
	}
}

static bool may_signal(const struct thread *thread)
{
	enum task_wait wait = self_task_wait(thread->task);

	/* An idle thread never gets to an interrupt, but a busy one needs no second request. */
	return wait == TASK_POLLING || (wait == TASK_BUSY && !thread->interrupt_requested);
}

enum probe_result probe(struct thread *thread)
{
	int number = claim_signal();
	struct task_status status;

	if (!number || !self_task_status(thread->task, &status))
		return PROBE_SILENT;
	if (status.blocked_signals & signal_bit(number))
		return PROBE_FOREIGN;
	if (!may_signal(thread))
		return PROBE_SPARED;
	current.thread = thread;
	current.isolate = NULL;
	current.unsure = false;
	current.phase = PHASE_SENT;
	if (syscall(SYS_tgkill, sys_getpid(), thread->tid, number) == 0)
		futex_await(&current.phase, PHASE_SENT, ANSWER_TIME);
	if (advance(&current.phase, PHASE_SENT, PHASE_OVER))
		return PROBE_SILENT;

	while (!futex_await(&current.phase, PHASE_ENTERED, ANSWER_TIME))
		;
	if (advance(&current.phase, PHASE_OFFERED, PHASE_TAKEN)) {
		thread->interrupt_requested = true;
		v8_request_interrupt(current.isolate, on_interrupt, thread);
		enter_phase(PHASE_OVER);
	}
	if (current.unsure)
		return PROBE_SILENT;
	return current.isolate ? PROBE_JAVASCRIPT : PROBE_FOREIGN;
}
