#include "inject/agent/listing/child.h"

#include "inject/agent/v8/events.h"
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
	/* libuv aborts when it cannot wake a loop, but for this reason. */
	IF_EQUAL(SYS_write, SECCOMP_RET_ERRNO | EAGAIN),
	UNLESS_EQUAL(SYS_futex, SECCOMP_RET_ERRNO | EPERM),
	LOAD(args[1]),
	BPF_STMT(BPF_ALU | BPF_AND | BPF_K, (uint32_t)FUTEX_CMD_MASK),
	IF_EQUAL(FUTEX_WAKE, SECCOMP_RET_ALLOW),
	/* No other thread exists, so a wait would be for ever. */
	RETURN(SECCOMP_RET_TRAP),
};

static const int fatal_signals[] = { SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT, SIGSYS };

static struct {
	struct listing *listing;
	struct isolate *isolate;
	bool saw_builtin;
} child;

/* Also the handler of every crash, which keeps it from the application's and the kernel's logs. */
static _Noreturn void leave(int status)
{
	for (;;)
		syscall(SYS_exit_group, status);
}

static void catch_crashes(void)
{
	const struct sigaction action = { .sa_handler = leave };
	uint64_t mask = UINT64_MAX;

	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++) {
		sigaction(fatal_signals[i], &action, NULL);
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

	catch_crashes();
	close_descriptors();
	volunteer_for_oom_killer();
	set_option(PR_SET_NAME, (uintptr_t) "perfmap-list", NULL);
	return set_option(PR_SET_PDEATHSIG, SIGKILL, NULL) && syscall(SYS_getppid) == parent &&
	       set_option(PR_SET_DUMPABLE, 0, NULL) && set_option(PR_SET_NO_NEW_PRIVS, 1, NULL) &&
	       set_option(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

static void list_event(const struct code_event *event)
{
	struct record record;

	if (!event_to_record(event, &record))
		return;
	while (!queue_push(&child.listing->queue, &record,
			   record.payload_size ? event->name : NULL))
		sys_sleep(NS_PER_MS);
}

static void try_event(const struct code_event *event)
{
	if (event->type != V8_CODE_ADDED)
		return;
	if (event->isolate != child.isolate || event->code_type > V8_WASM_CODE || !event->start ||
	    event->size > UINT32_MAX || event->name_size > MAX_TRIAL_NAME)
		leave(EXIT_FAILURE);
	child.saw_builtin |=
		event->code_type == V8_MACHINE_CODE && event->size &&
		span_starts((struct span){ event->name, event->name_size }, "Builtin:");
}

void child_run(struct listing *listing, struct isolate *isolate, pid_t parent, bool trial)
{
	child.listing = listing;
	child.isolate = isolate;
	if (!confine(parent))
		leave(EXIT_FAILURE);
	v8_set_code_handler(isolate, V8_LIST_EXISTING, trial ? try_event : list_event);
	listing->complete = !trial || child.saw_builtin;
	leave(EXIT_SUCCESS);
}
