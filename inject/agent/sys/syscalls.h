/*
 * The agent names no libc when it is linked, and takes what it uses from whichever the target has.
 * It makes system calls by number: libcs differ in the calls behind their wrappers, and the
 * injector has promised a seccomp filter exactly these (see inject/checks/seccomp.c).
 */
#ifndef PERFMAP_INJECT_AGENT_SYS_SYSCALLS_H
#define PERFMAP_INJECT_AGENT_SYS_SYSCALLS_H

#include "lib/base/clock.h"
#include "lib/base/compiler.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>

static inline pid_t sys_getpid(void)
{
	return (pid_t)syscall(SYS_getpid);
}

static inline pid_t sys_gettid(void)
{
	return (pid_t)syscall(SYS_gettid);
}

static inline int sys_open(const char *path, int flags)
{
	return (int)syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC, 0);
}

static inline void sys_close(int fd)
{
	syscall(SYS_close, fd);
}

/* Anonymous memory, or NULL. */
static inline void *sys_map(size_t size, int flags)
{
	long address = syscall(SYS_mmap, 0L, size, PROT_READ | PROT_WRITE,
			       flags | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0L);

	return address == -1 ? NULL : (void *)address;
}

static inline void sys_unmap(void *address, size_t size)
{
	syscall(SYS_munmap, address, size);
}

/* Reads our own memory. It fails on a wild address, where a load would fault. */
static inline bool sys_read_memory(pid_t self, uint64_t address, void *out, size_t size)
{
	const struct iovec to = { out, size }, from = { (void *)address, size };

	return syscall(SYS_process_vm_readv, self, &to, 1L, &from, 1L, 0L) == (long)size;
}

static inline void sys_sleep(uint64_t ns)
{
	const struct timespec length = timespec_of(ns);

	syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &length, NULL);
}

static inline uint64_t signal_bit(int number)
{
	return (uint64_t)1 << (number - 1);
}

/* Returns the mask that was in force. */
static inline uint64_t sys_set_signal_mask(uint64_t mask)
{
	uint64_t old = 0;

	syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, &old, sizeof(mask));
	return old;
}

static inline void futex_wake(atomic_uint *word)
{
	syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT32_MAX);
}

/* Waits while the word holds `value`, for `ns` at most. Says whether it changed. */
static inline bool futex_await(atomic_uint *word, unsigned int value, uint64_t ns)
{
	uint64_t now = monotonic_ns(), deadline = now + ns;

	for (; *word == value && now < deadline; now = monotonic_ns()) {
		struct timespec left = timespec_of(deadline - now);

		syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, value, &left);
	}
	return *word != value;
}

/* Moves a state that two threads share, if the other has not moved it first. */
static inline bool advance(atomic_uint *state, unsigned int from, unsigned int to)
{
	return atomic_compare_exchange_strong(state, &from, to);
}

#endif
