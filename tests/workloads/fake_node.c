/*
 * fake-node [VERSION [FAULT]] has Node's threads and the V8 functions that the agent calls, and
 * nothing else. It stands in for what Debian cannot give us: a Node on musl, and future versions.
 *
 * FAULT is one of:
 *   shifted    events have a field more in front
 *   moving     a listing runs a collection in its forked child
 *   crashing   a listing aborts
 *   waking     a listing writes to an eventfd, and aborts if that fails in any way
 *   remapping  a page of the heap is freed just before the fork, and malloc() gets its place
 *   locking    it is busy in native code, often with the lock that a request for an interrupt needs
 *   exec       it runs itself anew at a moment when a signal is pending
 */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define POLL_EVENTS 1024

struct event {
	uint64_t extra;
	uint32_t type, code_type;
	uint64_t start, size, unused[3];
	uintptr_t name_or_new_start;
	uint64_t name_size, unused_too;
	const void *isolate;
};

typedef void handler_function(const void *event);
typedef void interrupt_function(void *isolate, void *data);

static const char *version = "12.4.254.21", *fault = "";
static char the_isolate;
static _Thread_local void *current;
static handler_function *handler;
static pid_t own_pid;
static long (*real_syscall)(long number, ...);
static _Atomic bool signal_is_coming, signals_are_blocked;
static pthread_mutex_t isolate_lock = PTHREAD_MUTEX_INITIALIZER;
static interrupt_function *_Atomic interrupt;
static void *interrupt_data;
static clockid_t main_clock;
static int waker;
static void *heap_page;

static bool has_fault(const char *name)
{
	return strcmp(fault, name) == 0;
}

static void *map_page(void *address, int flags, int advice)
{
	void *page = mmap(address, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);

	madvise(page, 1, advice);
	return page;
}

static void emit(struct event event)
{
	event.isolate = &the_isolate;
	if (handler)
		handler(has_fault("shifted") ? (void *)&event : &event.type);
}

static void emit_code(uint64_t start, const char *name)
{
	emit((struct event){ .code_type = 1,
			     .start = start,
			     .size = 0x40,
			     .name_or_new_start = (uintptr_t)name,
			     .name_size = strlen(name) });
}

#define EXPORTED(type, name, symbol, ...)       \
	type name(__VA_ARGS__) __asm__(symbol); \
	type name(__VA_ARGS__)

EXPORTED(void, module_register, "node_module_register", void)
{
}

EXPORTED(const char *, get_version, "_ZN2v82V810GetVersionEv", void)
{
	return version;
}

EXPORTED(void *, try_get_current, "_ZN2v87Isolate13TryGetCurrentEv", void)
{
	return current;
}

EXPORTED(bool, in_context, "_ZN2v87Isolate9InContextEv", void)
{
	return true;
}

EXPORTED(bool, is_locked, "_ZN2v86Locker8IsLockedEPNS_7IsolateE", void)
{
	return true;
}

static long clock_ms(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void spin_ms(long length)
{
	for (long end = clock_ms(CLOCK_MONOTONIC) + length; clock_ms(CLOCK_MONOTONIC) < end;)
		;
}

/* Normally the main thread is idle nearly always, and is served there. */
EXPORTED(void, request_interrupt, "_ZN2v87Isolate16RequestInterruptEPFvPS0_PvES2_", void *isolate,
	 interrupt_function *callback, void *data)
{
	long before;

	(void)isolate;
	if (!has_fault("locking"))
		return;
	pthread_mutex_lock(&isolate_lock);
	pthread_mutex_unlock(&isolate_lock);
	before = clock_ms(main_clock);
	spin_ms(120);
	if (clock_ms(main_clock) - before > 3)
		dprintf(STDOUT_FILENO, "it ran on while its isolate was in use\n");
	interrupt_data = data;
	interrupt = callback;
}

static void work_in_native_code(void)
{
	pthread_getcpuclockid(pthread_self(), &main_clock);
	for (current = &the_isolate;; spin_ms(1)) {
		interrupt_function *callback = atomic_exchange(&interrupt, NULL);

		if (callback)
			callback(current, interrupt_data);
		pthread_mutex_lock(&isolate_lock);
		spin_ms(3);
		pthread_mutex_unlock(&isolate_lock);
	}
}

EXPORTED(void, get_code_range, "_ZN2v87Isolate12GetCodeRangeEPPvPm", void *isolate, void **start,
	 size_t *size)
{
	*start = isolate;
	*size = 0;
}

EXPORTED(void, get_builtins_range, "_ZN2v87Isolate20GetEmbeddedCodeRangeEPPKvPm", void *isolate,
	 void **start, size_t *size)
{
	get_code_range(isolate, start, size);
}

EXPORTED(void, get_stack_sample,
	 "_ZN2v87Isolate14GetStackSampleERKNS_13RegisterStateEPPvmPNS_10SampleInfoE", void)
{
	if (heap_page)
		map_page(heap_page, MAP_FIXED, MADV_NORMAL);
}

EXPORTED(void, set_handler,
	 "_ZN2v87Isolate22SetJitCodeEventHandlerENS_19JitCodeEventOptionsEPFvPKNS_12JitCodeEventEE",
	 void *isolate, int list_existing, handler_function *new_handler)
{
	uint64_t address = 0x2000;

	(void)isolate;
	handler = new_handler;
	if (!list_existing)
		return;
	if (has_fault("crashing") || (has_fault("waking") && eventfd_write(waker, 1) != 0))
		abort();
	emit_code(0x1000, "Builtin:Abort");
	for (; has_fault("moving") && getpid() != own_pid && address < 0x4000; address += 0x1000)
		emit((struct event){ .type = 1,
				     .start = address,
				     .size = 0x40,
				     .name_or_new_start = address + 0x1000 });
	emit_code(address, "JS:*existing /srv/fake.js:1:1");
}

/* Made before "ready", after which tests count the descriptors. Nothing is ever added to it. */
static int loop;

static void *run_loop(void *isolate)
{
	struct epoll_event events[POLL_EVENTS];

	current = isolate;
	for (;;)
		if (epoll_pwait(loop, events, POLL_EVENTS, isolate ? 50 : -1, NULL) == 0)
			emit_code(0x9000, "JS:*later /srv/fake.js:2:1");
	return NULL;
}

static bool has_pending_signal(void)
{
	sigset_t pending;
	bool any = false;

	sigpending(&pending);
	for (int number = 1; number < NSIG; number++)
		any |= sigismember(&pending, number) == 1;
	return any;
}

/* The agent's system calls come through here, so its signal can be held up until it is blocked. */
EXPORTED(long, any_syscall, "syscall", long number, long a, long b, long c, long d, long e, long f)
{
	if (has_fault("exec") && (number == SYS_rt_tgsigqueueinfo || number == SYS_tgkill) &&
	    b == own_pid && c)
		for (signal_is_coming = true; !signals_are_blocked;)
			sched_yield();
	return real_syscall(number, a, b, c, d, e, f);
}

static void exec_with_signal_pending(const char *program)
{
	sigset_t all;

	while (!signal_is_coming)
		sched_yield();
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	for (signals_are_blocked = true; !has_pending_signal();)
		sched_yield();
	execl(program, program, version, "after-exec", NULL);
}

int main(int argc, char **argv)
{
	pthread_t timers;

	version = argc > 1 ? argv[1] : version;
	fault = argc > 2 ? argv[2] : fault;
	own_pid = getpid();
	real_syscall = dlsym(RTLD_NEXT, "syscall");
	if (has_fault("after-exec"))
		return puts(has_pending_signal() ? "a signal is pending" : "survived") < 0;
	if (has_fault("waking"))
		waker = eventfd(0, 0);
	if (has_fault("remapping")) {
		map_page((void *)0x300000000000, 0, MADV_DONTFORK);
		heap_page = map_page(NULL, 0, MADV_DONTFORK);
	}
	loop = epoll_create1(0);
	pthread_create(&timers, NULL, run_loop, NULL);
	puts("ready");
	fflush(stdout);
	if (has_fault("exec"))
		exec_with_signal_pending(argv[0]);
	if (has_fault("locking"))
		work_in_native_code();
	run_loop(&the_isolate);
	return 0;
}
