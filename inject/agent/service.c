#include "inject/agent/service.h"

#include "inject/agent/control_file.h"
#include "inject/agent/listing/snapshot.h"
#include "inject/agent/logs/logs.h"
#include "inject/agent/session.h"
#include "inject/agent/sys/allocator.h"
#include "inject/agent/sys/proc_self.h"
#include "inject/agent/threads/plan.h"
#include "inject/agent/threads/probe.h"
#include "inject/agent/threads/schedule.h"
#include "inject/agent/threads/table.h"
#include "inject/agent/v8/reader.h"

#include <pthread.h>
#include <sys/prctl.h>

#define TICK (50 * NS_PER_MS)
/* An injector that has just given orders is likely to give more, and waits for each answer. */
#define ATTENTIVE_TICK (10 * NS_PER_MS)
#define ATTENTIVE_TIME (150 * NS_PER_MS)
#define BUSY_TICK (2 * NS_PER_MS)
#define MIN_QUEUE_SIZE (2 * MIB)
#define MAX_QUEUE_SIZE (32 * MIB)
/* The program's thread-local storage comes out of it too. */
#define STACK_SIZE (512 * KIB)
#define EXIT_PATIENCE NS_PER_SECOND
/* glibc and musl signal every thread with these to change the user, and wait for each. */
#define LIBC_SIGNALS (signal_bit(32) | signal_bit(33) | signal_bit(34))

struct session session;

static atomic_uint running;
static atomic_bool exiting;
static _Atomic pid_t owner; /* a child that the application forks has our memory, not our thread */
static int preloaded_journal;
static int64_t clock_shift;

static void take_visit(const struct record *record, enum outcome outcome)
{
	plan_next_step(record->thread, outcome, record->time, record_payload(record),
		       record->payload_size / sizeof(uint64_t));
}

static bool take_record(const struct record *record)
{
	enum outcome outcome;

	if (record->kind == RECORD_SNAPSHOT) {
		if (!snapshot_collect(record, &outcome))
			return false;
		take_visit(record, outcome);
	} else if (record->kind == RECORD_VISIT) {
		take_visit(record, record->outcome);
	} else if (record->kind == RECORD_SERVED) {
		schedule_skip(record->tid);
	} else {
		logs_add(record, record_payload(record));
	}
	return true;
}

/* False if there is more to come at once. */
static bool drain(void)
{
	uint64_t end = session.queue->head;
	const struct record *record;

	while (session.queue->tail < end && (record = queue_peek(session.queue)) &&
	       take_record(record))
		queue_pop(session.queue);
	logs_flush();
	return session.queue->tail >= end;
}

/* With no thread left to serve, only code and moves still matter. */
static void drain_rest(void)
{
	for (const struct record *record; (record = queue_peek(session.queue));
	     queue_pop(session.queue))
		if (record->kind <= RECORD_MOVE)
			take_record(record);
}

static bool is_wanted(void)
{
	if (!control_read_orders()) {
		session_fail(FAULT_CLOSED);
		return false;
	}
	return !exiting && monotonic_ns() - (uint64_t)clock_shift < session.orders.until;
}

static void report(enum agent_state state)
{
	session.report.state = state;
	session.report.fault = session.fault;
	session.report.serial = session.orders.serial;
	control_write_report();
}

static void log_while_wanted(void)
{
	uint64_t attentive_until = 0;

	for (unsigned int bell = session.bell; is_wanted() && !session.fault; bell = session.bell) {
		uint64_t pause = drain() ? TICK : BUSY_TICK;
		uint64_t due = schedule_work(), now = monotonic_ns();

		if (session.report.serial != session.orders.serial)
			attentive_until = now + ATTENTIVE_TIME;
		if (now < attentive_until)
			pause = MIN(pause, ATTENTIVE_TICK);
		schedule_report();
		if (session.fault)
			break;
		report(AGENT_LOGGING);
		futex_await(&session.bell, bell, MIN(pause, due > now ? due - now : 0));
	}
}

static const char *stop_reason(void)
{
	if (session.fault == FAULT_LIMIT || session.fault == FAULT_WRITE)
		return "full";
	if (session.fault == FAULT_HEADROOM)
		return "memory";
	if (session.fault)
		return "fault";
	if (exiting)
		return "exit";
	return session.orders.flags & ORDER_RELEASED ? "asked" : "lease";
}

static void stop_logging(void)
{
	session.logging = false;
	drain_rest();
	logs_close(stop_reason());
	probe_deinit();
	while (session.users && !exiting)
		sys_sleep(BUSY_TICK);
	snapshot_deinit();
	table_deinit();
	if (!session.users)
		queue_destroy(session.queue);
}

/* The queue is only address space until it fills, but it must not be able to fill the target. */
static bool start_logging(void)
{
	session.room = self_room();
	session.queue =
		queue_create(MAX(MIN(room_to_grow(&session.room) / 16 / MIB * MIB, MAX_QUEUE_SIZE),
				 MIN_QUEUE_SIZE),
			     false);
	if (!session.queue) {
		session_fail(FAULT_MEMORY);
		return false;
	}
	reader_init(!(session.orders.flags & ORDER_NO_HEAP_READS), room_to_grow(&session.room));
	session.started = monotonic_ns();
	session.logging = true;
	return true;
}

static void serve(int journal, int map, bool attaching)
{
	logs_open(journal, map);
	schedule_init(attaching);
	log_while_wanted();
	stop_logging();
}

static void serve_injectors(void)
{
	const char *missing = v8_missing();
	int journal, map;

	snprintf(session.report.detail, sizeof(session.report.detail), "%s",
		 missing ? missing : v8_version());
	if (missing) {
		session_fail(FAULT_SYMBOL);
	} else if (is_wanted() && control_take_logs(&journal, &map)) {
		if (start_logging()) {
			serve(journal, map, true);
		} else {
			sys_close(journal);
			sys_close(map);
		}
	}
	for (unsigned int bell = session.bell; session.fault && is_wanted(); bell = session.bell) {
		report(AGENT_HALTED);
		futex_await(&session.bell, bell, TICK);
	}
}

static void end_session(void)
{
	control_close();
	allocator_trim();
	running = false;
	futex_wake(&running);
}

static void *run(void *preloaded)
{
	sys_set_signal_mask(~LIBC_SIGNALS);
	syscall(SYS_prctl, PR_SET_NAME, "perfmap", 0L, 0L, 0L);
	clock_shift = self_clock_shift();
	if (preloaded)
		serve(preloaded_journal, -1, false);
	else if (control_open())
		serve_injectors();
	report(AGENT_OFF);
	end_session();
	return NULL;
}

static bool begin_session(void)
{
	if (!advance(&running, false, true))
		return false;
	owner = sys_getpid();
	session.fault = FAULT_NONE;
	session.attached = false;
	session.orders = (struct orders){ 0 };
	session.report = (struct report){ .pid = owner };
	return true;
}

/* The thread is born with all signals blocked, so that it never takes one of the application's. */
static bool spawn(void *preloaded)
{
	uint64_t mask = sys_set_signal_mask(~LIBC_SIGNALS);
	pthread_t thread;
	pthread_attr_t small_stack;
	bool started;

	pthread_attr_init(&small_stack);
	pthread_attr_setstacksize(&small_stack, STACK_SIZE);
	started = pthread_create(&thread, &small_stack, run, preloaded) == 0;
	pthread_attr_destroy(&small_stack);
	if (started)
		pthread_detach(thread);
	sys_set_signal_mask(mask);
	return started;
}

void service_start(void)
{
	if (begin_session() && !spawn(NULL))
		end_session();
}

void service_start_preloaded(int control, int journal)
{
	if (v8_missing() || !begin_session()) {
		sys_close(control);
		sys_close(journal);
		return;
	}
	preloaded_journal = journal;
	if (control_adopt(control) && start_logging()) {
		if (spawn(&preloaded_journal))
			return;
		session.logging = false;
		queue_destroy(session.queue);
	}
	sys_close(journal);
	end_session();
}

void service_finish(void)
{
	if (!session.logging || owner != sys_getpid())
		return;
	exiting = true;
	session_ring();
	futex_await(&running, true, EXIT_PATIENCE);
}
