#include "inject/checks/seccomp.h"

#include "inject/checks/seccomp_filter.h"
#include "inject/cpu.h"
#include "inject/ptrace/libc.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>

/* As pthread_create() gives them. */
#define THREAD_FLAGS                                                                        \
	(CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM | \
	 CLONE_SETTLS | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID)
/* Stands for a descriptor that is none of the standard three. */
#define FD 20
#define AGENT_SIGNAL 61

enum need {
	MUST_WORK = 0,
	MAY_FAIL = 1,  /* but not kill */
	FOR_FORK = 2,  /* if it is denied, we list in place */
	ON_MUSL = 4,   /* only its dlopen() makes the call */
	FOR_READS = 8, /* if it is denied, inlined functions and lines are not described */
};

struct system_call {
	const char *name;
	int number;
	unsigned int need;
	uint64_t arguments[6];
};

#define CALL(name, need, ...)            \
	{                                \
#name, SYS_##name, need, \
		{                        \
			__VA_ARGS__      \
		}                        \
	}

/* All that dlopen(), pthread_create(), malloc() and the agent do, with typical arguments. */
static const struct system_call calls[] = {
	CALL(memfd_create, MUST_WORK, 1, MFD_CLOEXEC),
	CALL(openat, MUST_WORK, (uint64_t)AT_FDCWD, 1, O_RDONLY | O_CLOEXEC),
	CALL(read, MUST_WORK, FD),
	CALL(pread64, MUST_WORK, FD),
	CALL(write, MUST_WORK, FD),
	CALL(pwrite64, MUST_WORK, FD),
	CALL(fstat, MUST_WORK, FD),
	CALL(ftruncate, MUST_WORK, FD),
	CALL(lseek, MUST_WORK, FD),
	CALL(getdents64, MUST_WORK, FD),
	CALL(close, MUST_WORK, FD),
	CALL(mmap, MUST_WORK, 0, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, FD),
	CALL(mprotect, MUST_WORK, 1, 1, PROT_READ),
	CALL(munmap, MUST_WORK, 1),
	CALL(clone, MUST_WORK, THREAD_FLAGS),
	CALL(futex, MUST_WORK, 1, FUTEX_WAIT_PRIVATE),
	CALL(getpid, MUST_WORK, 0),
	CALL(gettid, MUST_WORK, 0),
	CALL(tgkill, MUST_WORK, 1, 1, 0),
	CALL(rt_tgsigqueueinfo, MUST_WORK, 1, 1, AGENT_SIGNAL),
	CALL(rt_sigaction, MUST_WORK, AGENT_SIGNAL),
	CALL(rt_sigprocmask, MUST_WORK, SIG_SETMASK),
	CALL(rt_sigreturn, MUST_WORK, 0),
	CALL(clock_nanosleep, MUST_WORK, 0),
	CALL(exit, MUST_WORK, 0),
#ifdef SYS_open
	CALL(open, ON_MUSL, 1, O_RDONLY | O_CLOEXEC),
#endif
	CALL(fcntl, ON_MUSL | MAY_FAIL, FD, F_SETFD, FD_CLOEXEC),
	CALL(newfstatat, MAY_FAIL, FD),
	CALL(madvise, MAY_FAIL, 1, 1, MADV_DONTNEED),
	CALL(mremap, MUST_WORK, 1),
	CALL(fstatfs, MAY_FAIL, FD),
	CALL(timer_create, MAY_FAIL, CLOCK_MONOTONIC),
	CALL(timer_settime, MAY_FAIL, 0),
	CALL(timer_delete, MAY_FAIL, 0),
	CALL(process_vm_readv, FOR_READS, 1),
	CALL(clone3, MAY_FAIL, 1),
	CALL(set_robust_list, MAY_FAIL, 1),
	CALL(rseq, MAY_FAIL, 1),
	CALL(prctl, MAY_FAIL, PR_SET_NAME),
	CALL(socketpair, MAY_FAIL, AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC),
	CALL(recvmsg, MAY_FAIL, FD),
	CALL(clone, FOR_FORK, 0),
	CALL(madvise, FOR_FORK, 1, 1, MADV_DOFORK),
	CALL(wait4, FOR_FORK, 1),
	CALL(kill, FOR_FORK, 1, SIGKILL),
	CALL(getppid, FOR_FORK, 0),
	CALL(prctl, FOR_FORK, PR_SET_PDEATHSIG, SIGKILL),
	CALL(prctl, FOR_FORK, PR_SET_DUMPABLE),
	CALL(prctl, FOR_FORK, PR_SET_NO_NEW_PRIVS, 1),
	CALL(prctl, FOR_FORK, PR_SET_SECCOMP, SECCOMP_MODE_FILTER),
	CALL(close_range, FOR_FORK | MAY_FAIL, 0, UINT32_MAX),
	CALL(prlimit64, FOR_FORK | MAY_FAIL, 0),
};

static bool is_denied(const struct system_call *call, const struct sock_filter *program,
		      size_t count, bool *fatal)
{
	struct seccomp_data data = { .nr = call->number, .arch = NATIVE_AUDIT_ARCH };
	uint32_t action;

	memcpy(data.args, call->arguments, sizeof(data.args));
	action = filter_run(program, count, &data) & SECCOMP_RET_ACTION_FULL;
	if (action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG ||
	    action == SECCOMP_RET_USER_NOTIF)
		return false;
	*fatal = action != SECCOMP_RET_ERRNO && action != SECCOMP_RET_TRACE;
	return *fatal || !(call->need & MAY_FAIL);
}

static bool check_filter(struct target *target, const struct sock_filter *program, size_t count,
			 struct error *err)
{
	bool musl = libc_is_musl(target), fatal;

	for (const struct system_call *call = calls; call < calls + ARRAY_SIZE(calls); call++) {
		if (((call->need & ON_MUSL) && !musl) || !is_denied(call, program, count, &fatal))
			continue;
		if (call->need & FOR_READS) {
			target->forbids_heap_reads = true;
			continue;
		}
		if (call->need & FOR_FORK) {
			target->reason_not_to_fork = "its seccomp filter forbids a fork";
			continue;
		}
		error_set(err, "%d: its seccomp filter %s %s, which the agent needs", target->pid,
			  fatal ? "would kill it for" : "denies", call->name);
		return error_hint(err,
				  "allow that call (systemd: SystemCallFilter=%s) and restart it",
				  call->name);
	}
	return true;
}

static bool cannot_read(const struct target *target, const char *why, struct error *err)
{
	if (target->request->trust_seccomp)
		return true;
	error_set(err, "%d: it has a seccomp filter that we cannot read (%s), and that may kill it",
		  target->pid, why);
	return error_hint(err,
			  "if denied calls only fail, as under Docker's and Kubernetes' default "
			  "profiles: perfmap-inject%s --trust-seccomp %d",
			  target->request->route == ROUTE_INSPECTOR ? " --via inspector" : "",
			  target->pid);
}

/* Each thread has its own filters, and we read only one thread's. */
static bool count_filters(const struct target *target, bool *any, bool *alike, struct error *err)
{
	AUTO_FREE struct pids threads = { 0 };
	uint64_t main_count = target_status_number(target, target->pid, "Seccomp_filters");

	*any = false;
	*alike = true;
	if (!process_threads(&target->process, &threads, err))
		return false;
	vec_for_each(tid, &threads) {
		*any |= target_status_number(target, *tid, "Seccomp") != 0;
		/* A thread that has gone gives 0 for everything. */
		if (target_status_number(target, *tid, "Seccomp_filters") != main_count &&
		    target_status_number(target, *tid, "Threads"))
			*alike = false;
	}
	return true;
}

bool seccomp_check(struct target *target, pid_t tid, struct error *err)
{
	struct sock_filter program[BPF_MAXINSNS];
	bool any, alike;

	if (!count_filters(target, &any, &alike, err))
		return false;
	if (!any)
		return true;
	if (!tid)
		return cannot_read(target, "that takes ptrace", err);
	for (long index = 0;; index++) {
		long count = ptrace(PTRACE_SECCOMP_GET_FILTER, tid, index, program);

		if (count < 0 && errno == ENOENT)
			return alike || cannot_read(target, "its threads have different ones", err);
		if (count < 0)
			return cannot_read(target, "that takes CAP_SYS_ADMIN, and no filter on us",
					   err);
		if (!check_filter(target, program, (size_t)count, err))
			return false;
	}
}
