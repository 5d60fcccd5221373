#include "inject/cpu.h"
#include "inject/ptrace/call_cpu.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#define MAX_ERRNO 4095

/* epoll_wait() is never restarted, so its result stands and there is nothing to make up for. */
bool call_is_safe(const struct tracee *tracee)
{
	struct syscall_stop stop;

	return cpu_read_stop(tracee, &stop) && is_libuv_poll(stop.number, stop.third_argument) &&
	       (stop.result == -EINTR || stop.result >= 0);
}

static bool write_at(const struct caller *caller, uint64_t address, const void *data, size_t size)
{
	const struct iovec from = { (void *)data, size }, to = { (void *)address, size };

	errno = EFAULT;
	return process_vm_writev(caller->tracee->tid, &from, 1, &to, 1, 0) == (ssize_t)size;
}

/* Nothing is ever written over: the thread may have to run on what is there at any moment. */
bool caller_push(struct caller *caller, const void *data, size_t size, uint64_t alignment)
{
	caller->floor = (caller->floor - size) & ~(alignment - 1);
	return write_at(caller, caller->floor, data, size);
}

bool caller_init(struct caller *caller, struct tracee *tracee, const struct libc *libc,
		 struct error *err)
{
	const pid_t pid = tracee->target->pid;
	uint64_t mask;

	*caller = (struct caller){ .tracee = tracee, .libc = libc };
	/* It would have no record of our return addresses, and the CPU would kill the target. */
	if (cpu_has_shadow_stack(tracee)) {
		error_set(err, "%d: it runs with a shadow stack, which our calls would violate",
			  pid);
		return error_hint(
			err, "go through Node's inspector: perfmap-inject --via inspector %d", pid);
	}
	return (ptrace(PTRACE_GETSIGMASK, tracee->tid, sizeof(mask), &mask) == 0 &&
		cpu_save_thread(caller, mask)) ||
	       tracee_lost(tracee, err);
}

void caller_deinit(struct caller *caller)
{
	free(caller->frame);
	caller->frame = NULL;
}

static bool begin(struct caller *caller, const struct call *call, struct error *err)
{
	const uint64_t all_signals = UINT64_MAX;

	caller->last_failure = 0;
	/* In this order, since only the frame would ever undo the mask. */
	return (cpu_start_call(caller, call) && ptrace(PTRACE_SETSIGMASK, caller->tracee->tid,
						       sizeof(all_signals), &all_signals) == 0) ||
	       tracee_lost(caller->tracee, err);
}

/* Runs it through one system call. Gives the stop at the call's entry, with the result at its exit.
 */
static bool run_syscall(struct caller *caller, struct syscall_stop *stop, struct error *err)
{
	struct syscall_stop exit;

	if (!tracee_step(caller->tracee, err))
		return false;
	if (!cpu_read_stop(caller->tracee, stop))
		return tracee_lost(caller->tracee, err);
	if (!tracee_step(caller->tracee, err))
		return false;
	if (!cpu_read_stop(caller->tracee, &exit))
		return tracee_lost(caller->tracee, err);
	stop->result = exit.result;
	return true;
}

static bool run_to_end(struct caller *caller, const struct call *call, struct error *err)
{
	struct syscall_stop stop = { 0 };

	if (!begin(caller, call, err))
		return false;
	while (run_syscall(caller, &stop, err)) {
		if (stop.number == SYS_rt_sigreturn && stop.stack == caller->resume_stack)
			return true;
		if (stop.result < 0 && stop.result >= -MAX_ERRNO && stop.number != SYS_futex &&
		    stop.number != SYS_rt_sigreturn)
			caller->last_failure = (int)-stop.result;
	}
	return false;
}

static bool push_string(struct caller *caller, const char *string, struct error *err)
{
	return caller_push(caller, string, strlen(string) + 1, 1) ||
	       tracee_lost(caller->tracee, err);
}

bool call_memfd_create(struct caller *caller, const char *name, int *fd, struct error *err)
{
	const struct libc *libc = caller->libc;
	struct call call = { .function = libc->syscall,
			     .arguments = { SYS_memfd_create, 0, MFD_CLOEXEC },
			     .cleanup = libc->result_to_argument ? CLOSE_RESULT : CLOSE_NOTHING };
	struct syscall_stop stop = { 0 };

	if (!push_string(caller, name, err))
		return false;
	call.arguments[1] = caller->floor;
	if (!begin(caller, &call, err) || !run_syscall(caller, &stop, err))
		return false;
	*fd = (int)stop.result;
	errno = (int)-stop.result;
	return stop.result >= 0 || error_errno(err, "%d: it cannot make a memfd for the agent",
					       caller->tracee->target->pid);
}

bool call_dlopen(struct caller *caller, const char *path, int fd, struct error *err)
{
	struct call call = { .function = caller->libc->dlopen,
			     .arguments = { 0, RTLD_NOW },
			     .cleanup = CLOSE_FD,
			     .fd = fd };

	if (!push_string(caller, path, err))
		return false;
	call.arguments[0] = caller->floor;
	return run_to_end(caller, &call, err);
}

bool call_function(struct caller *caller, uint64_t address, struct error *err)
{
	struct call call = { .function = address };

	return run_to_end(caller, &call, err);
}
