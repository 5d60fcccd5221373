#include "inject/agent/threads/probe.h"

#include "inject/agent/session.h"
#include "inject/agent/sys/proc_self.h"
#include "inject/agent/threads/table.h"
#include "inject/agent/threads/visit.h"
#include "inject/cpu.h"

#define ANSWER_TIME (50 * NS_PER_MS)
#define OFFER_TIME (5 * NS_PER_MS)
/* Time enough to let go of a lock, and far too little to tear an isolate down. */
#define RELEASE_TIME (NS_PER_MS / 10)
/* What glibc reserves for a thread's first malloc(), which V8 may call on the agent's thread. */
#define MALLOC_ARENA_SIZE (128 * MIB)

/*
 * A thread that was stopped in native code may be inside malloc(), so it cannot call
 * RequestInterrupt() itself. It offers its isolate to the agent's thread instead, and stands still
 * meanwhile, because a Worker that ran on could free the isolate under us.
 */
enum phase {
	PHASE_OVER,
	PHASE_SENT,
	PHASE_ENTERED,
	PHASE_OFFERED,
	PHASE_TAKEN
};

/* Real-time signals, which JavaScript cannot listen to. */
static const int candidates[] = { 61, 60, 59 };

/* One probe at a time. */
static struct {
	atomic_uint phase;
	_Atomic(struct thread *) thread;
	_Atomic(struct isolate *) isolate;
	atomic_bool unsure;
} current;

/* The threads that have set a timer to signal them again, or may yet. The handler must outlast it.
 */
static atomic_uint recallable;

static void enter_phase(enum phase phase)
{
	current.phase = phase;
	futex_wake(&current.phase);
}

static void on_interrupt(struct isolate *isolate, void *data)
{
	struct thread *thread = data;
	int saved = errno;

	/* A request can outlast its session, and its place in the table. */
	if (thread->isolate == isolate) {
		thread->interrupt_requested = false;
		visit(thread, isolate, true);
	}
	errno = saved;
}

static void request_interrupt(struct thread *thread, struct isolate *isolate)
{
	thread->interrupt_requested = true;
	v8_request_interrupt(isolate, on_interrupt, thread);
}

/* Has a timer send the calling thread this signal again, with a value that marks it. */
static bool recall_soon(int number)
{
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID,
				  .sigev_signo = number,
				  .sigev_value.sival_ptr = &current,
				  ._sigev_un._tid = sys_gettid() };
	const struct itimerspec once = { .it_value = timespec_of(RELEASE_TIME) };
	int timer;

	return syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer) == 0 &&
	       syscall(SYS_timer_settime, timer, 0, &once, NULL) == 0;
}

/*
 * Stands still for as long as the agent's thread uses the isolate. If that thread has gone to sleep
 * it may be waiting for a lock that this one holds, so this one runs on for a moment and comes
 * back.
 */
static void hold_still(int number)
{
	recallable++;
	while (!futex_await(&current.phase, PHASE_TAKEN, OFFER_TIME)) {
		if (self_task_is_running(threads.agent_task))
			continue;
		if (recall_soon(number))
			return;
		break;
	}
	recallable--;
}

static void offer(int number)
{
	enter_phase(PHASE_OFFERED);
	futex_await(&current.phase, PHASE_OFFERED, OFFER_TIME);
	if (!advance(&current.phase, PHASE_OFFERED, PHASE_OVER))
		hold_still(number);
}

static void answer(struct thread *thread, int number, const ucontext_t *context)
{
	/* The call that has just returned may be the one that unmapped a Worker's isolate. */
	bool unsafe = context_left_syscall(context) && !context_was_cut_short(context) &&
		      thread->tid != sys_getpid();
	struct isolate *isolate = unsafe ? NULL : v8_own_isolate(context);
	enum step step = isolate && isolate == thread->isolate ? thread->step : STEP_DONE;

	current.isolate = isolate;
	current.unsure = unsafe;
	if (step == STEP_WATCH) {
		visit_sample(thread, isolate, context);
	} else if (step_takes_visit(step) && context_was_polling(context) &&
		   context_shares_stack(context)) {
		/* Between two turns of its event loop a thread holds no lock. */
		enter_phase(PHASE_OVER);
		visit(thread, isolate, false);
		return;
	} else if (step_takes_visit(step) && !thread->interrupt_requested) {
		if (!v8_is_generated_code(isolate, context_pc(context))) {
			offer(number);
			return;
		}
		/* Nor does V8's generated code hold one. */
		request_interrupt(thread, isolate);
	}
	enter_phase(PHASE_OVER);
}

static void on_signal(int number, siginfo_t *info, void *context)
{
	struct thread *thread = current.thread;
	bool is_probed = thread && thread->tid == sys_gettid();
	int saved = errno;

	if (info->si_code == SI_TIMER && info->si_value.sival_ptr == &current) {
		syscall(SYS_timer_delete, info->si_timerid);
		if (is_probed)
			hold_still(number);
		recallable--;
	} else if (is_probed && advance(&current.phase, PHASE_SENT, PHASE_ENTERED)) {
		/* A signal that comes late can find the next probe under way. */
		if (thread == current.thread)
			answer(thread, number, context);
		else
			enter_phase(PHASE_OVER);
	}
	errno = saved;
}

/* An add-on may take a signal over at any time, so we look before each use. 0 if none is left. */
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

	for (size_t i = 0; !recallable && i < ARRAY_SIZE(candidates); i++) {
		if (sigaction(candidates[i], NULL, &now) != 0 || now.sa_sigaction != on_signal)
			continue;
		/* Ignoring a signal discards those that are pending. */
		sigaction(candidates[i], &ignore, NULL);
		sigaction(candidates[i], &reset, NULL);
	}
}

/*
 * An exec resets our handler but keeps pending signals, so one of ours would kill the new program.
 * The exception is a signal that is marked as a timer's: the kernel discards those.
 */
static bool send_signal(pid_t tid, int number)
{
	siginfo_t info = { .si_signo = number, .si_code = SI_TIMER };

	if (syscall(SYS_rt_tgsigqueueinfo, sys_getpid(), tid, number, &info) == 0)
		return true;
	if (errno != ESRCH)
		session_fail_errno(FAULT_SIGNALS);
	return false;
}

static bool may_signal(const struct thread *thread, const struct task_status *status)
{
	enum task_wait wait;

	if (thread->step == STEP_WATCH)
		return status->running;
	wait = self_task_wait(thread->task);
	/* An idle thread never gets to an interrupt, but a busy one needs no second request. */
	return wait == TASK_POLLING || (wait == TASK_BUSY && !thread->interrupt_requested);
}

static void take_offer(struct thread *thread)
{
	bool has_room = session.room.address_space > 4 * MALLOC_ARENA_SIZE;

	if (!advance(&current.phase, PHASE_OFFERED, PHASE_TAKEN))
		return;
	if (has_room)
		request_interrupt(thread, current.isolate);
	enter_phase(PHASE_OVER);
}

enum probe_result probe(struct thread *thread, struct isolate **isolate)
{
	int number = claim_signal();
	struct task_status status;

	*isolate = NULL;
	if (!number || !self_task_status(thread->task, &status))
		return PROBE_SILENT;
	if (status.blocked_signals & signal_bit(number))
		return PROBE_FOREIGN;
	if (!may_signal(thread, &status))
		return PROBE_SPARED;
	current.thread = thread;
	current.isolate = NULL;
	current.unsure = false;
	current.phase = PHASE_SENT;
	/* Real-time signals queue up, so a thread that has yet to take the last one gets no more.
	 */
	if ((status.pending_signals & signal_bit(number)) || send_signal(thread->tid, number))
		futex_await(&current.phase, PHASE_SENT, ANSWER_TIME);
	if (advance(&current.phase, PHASE_SENT, PHASE_OVER))
		return PROBE_SILENT;

	while (!futex_await(&current.phase, PHASE_ENTERED, ANSWER_TIME))
		;
	take_offer(thread);
	if (current.unsure)
		return PROBE_SILENT;
	*isolate = current.isolate;
	return *isolate ? PROBE_JAVASCRIPT : PROBE_FOREIGN;
}
