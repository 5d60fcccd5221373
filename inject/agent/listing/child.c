#include "inject/agent/listing/child.h"

#include "inject/agent/listing/lister.h"
#include "inject/cpu.h"
#include "lib/base/span.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#define MAX_TRIAL_NAME (64 * KIB)
#define MAX_DESCRIPTORS (1 << 20)

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)
#define IF_EQUAL(value, action) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, 1), RETURN(action)
#define UNLESS_EQUAL(value, action) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 1, 0), RETURN(action)
#define ALLOW(call) IF_EQUAL(SYS_##call, SECCOMP_RET_ALLOW)

/* The child believes that it is the application, so it is allowed little but memory and time. */
static const struct sock_filter confinement[] = {
	LOAD(arch),
	UNLESS_EQUAL(NATIVE_AUDIT_ARCH, SECCOMP_RET_TRAP),
	LOAD(nr),
	ALLOW(mmap),
	ALLOW(munmap),
	ALLOW(mremap),
	ALLOW(mprotect),
	ALLOW(pkey_mprotect),
	ALLOW(madvise),
	ALLOW(brk),
	ALLOW(clock_gettime),
	ALLOW(gettimeofday),
	ALLOW(getrusage),
	ALLOW(clock_nanosleep),
	ALLOW(sched_yield),
	ALLOW(getpid),
	ALLOW(gettid),
	ALLOW(rt_sigprocmask),
	ALLOW(exit_group),
	ALLOW(rt_sigreturn),
	ALLOW(process_vm_readv),
	IF_EQUAL(SYS_write, SECCOMP_RET_TRAP),
	UNLESS_EQUAL(SYS_futex, SECCOMP_RET_ERRNO | EPERM),
	LOAD(args[1]),
	BPF_STMT(BPF_ALU | BPF_AND | BPF_K, (uint32_t)FUTEX_CMD_MASK),
	IF_EQUAL(FUTEX_WAKE, SECCOMP_RET_ALLOW),
	/* No other thread exists, so a wait would be for ever. */
	RETURN(SECCOMP_RET_TRAP),
};

static const int fatal_signals[] = { SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT };

static struct child_job child;
static bool saw_builtin;

static _Noreturn void leave(enum child_ending ending)
{
	for (;;)
		syscall(SYS_exit_group, ending);
}

/* It keeps the crash from the application's handlers and from the kernel's log. */
static void on_crash(int number)
{
	(void)number;
	leave(CHILD_CRASHED);
}

/*
 * V8 posts tasks as it lists, and libuv then writes to a descriptor to wake a loop. libuv's
 * versions answer a failure in different ways, most by aborting, so the write seems to succeed.
 */
static void on_trapped_call(int number, siginfo_t *info, void *context)
{
	(void)number;
	if (info->si_syscall != SYS_write)
		leave(info->si_syscall == SYS_futex ? CHILD_HINDERED : CHILD_CRASHED);
	context_set_result(context, context_third_argument(context));
}

static void catch_signals(void)
{
	const struct sigaction crash = { .sa_handler = on_crash };
	const struct sigaction trap = { .sa_sigaction = on_trapped_call, .sa_flags = SA_SIGINFO };
	uint64_t mask = ~signal_bit(SIGSYS);

	sigaction(SIGSYS, &trap, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++) {
		sigaction(fatal_signals[i], &crash, NULL);
		mask &= ~signal_bit(fatal_signals[i]);
	}
	sys_set_signal_mask(mask);
}

/* A connection that the application closes must not stay open in us. */
static void close_descriptors(void)
{
	struct rlimit limit = { .rlim_max = MAX_DESCRIPTORS };

	if (syscall(SYS_close_range, 0, UINT32_MAX, 0) == 0)
		return;
	syscall(SYS_prlimit64, 0, RLIMIT_NOFILE, NULL, &limit);
	for (rlim_t fd = 0; fd < MIN(limit.rlim_max, MAX_DESCRIPTORS); fd++)
		sys_close((int)fd);
}

static void volunteer_for_oom_killer(void)
{
	int fd = sys_open("/proc/self/oom_score_adj", O_WRONLY);

	if (fd < 0)
		return;
	syscall(SYS_write, fd, "1000", strlen("1000"));
	sys_close(fd);
}

static bool set_option(int option, unsigned long first, const void *second)
{
	return syscall(SYS_prctl, option, first, second, 0L, 0L) == 0;
}

static bool confine(pid_t parent)
{
	const struct sock_fprog filter = { ARRAY_SIZE(confinement),
					   (struct sock_filter *)confinement };

	catch_signals();
	close_descriptors();
	volunteer_for_oom_killer();
	set_option(PR_SET_NAME, (uintptr_t) "perfmap-list", NULL);
	return set_option(PR_SET_PDEATHSIG, SIGKILL, NULL) && syscall(SYS_getppid) == parent &&
	       set_option(PR_SET_DUMPABLE, 0, NULL) && set_option(PR_SET_NO_NEW_PRIVS, 1, NULL) &&
	       set_option(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

static void try_event(const struct code_event *event)
{
	if (event->type != V8_CODE_ADDED)
		return;
	if (event->isolate != child.isolate || event->code_type > V8_WASM_CODE || !event->start ||
	    event->size > UINT32_MAX || event->name_size > MAX_TRIAL_NAME)
		leave(CHILD_CRASHED);
	saw_builtin |= event->code_type == V8_MACHINE_CODE && event->size &&
		       span_starts((struct span){ event->name, event->name_size }, "Builtin:");
}

/* A listing allocates on V8's heap, which may be nearly full. The parent's limit stays as it is. */
static size_t raise_heap_limit(void *unused, size_t limit, size_t initial_limit)
{
	(void)unused;
	return limit + initial_limit / 2;
}

void child_run(const struct child_job *job)
{
	child = *job;
	if (!confine(child.parent))
		leave(CHILD_HINDERED);
	if (v8_on_near_heap_limit)
		v8_on_near_heap_limit(child.isolate, raise_heap_limit, NULL);
	if (!child.trial)
		leave(lister_run(&child) ? CHILD_COMPLETE : CHILD_CRASHED);
	v8_set_code_handler(child.isolate, V8_LIST_EXISTING, try_event);
	leave(saw_builtin ? CHILD_COMPLETE : CHILD_CRASHED);
}
