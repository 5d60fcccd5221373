/* What a thread was doing when it was interrupted, from its registers. */
#ifndef PERFMAP_INJECT_X86_64_CONTEXT_H
#define PERFMAP_INJECT_X86_64_CONTEXT_H

#include "lib/base/compiler.h"

#include <linux/audit.h>
#include <sys/syscall.h>
#include <ucontext.h>

#define NATIVE_AUDIT_ARCH AUDIT_ARCH_X86_64

/* uv__io_poll() in libuv 1.x waits for this many events, into an array on its stack. */
#define LIBUV_POLL_EVENTS 1024
#define LIBUV_POLL_FRAME (64 * KIB)

/* Far more than a signal frame takes, and far less than lies between two stacks. */
#define SIGNAL_FRAME_REACH (32 * KIB)

static inline bool is_libuv_poll(uint64_t number, uint64_t third_argument)
{
	return (number == SYS_epoll_wait || number == SYS_epoll_pwait) &&
	       (uint32_t)third_argument == LIBUV_POLL_EVENTS;
}

/*
 * `syscall` leaves its return address in rcx. Reading the code could fault: it may be execute-only.
 */
static inline bool context_left_syscall(const ucontext_t *context)
{
	return context->uc_mcontext.gregs[REG_RCX] == context->uc_mcontext.gregs[REG_RIP];
}

static inline bool context_was_cut_short(const ucontext_t *context)
{
	return context_left_syscall(context) && context->uc_mcontext.gregs[REG_RAX] == -EINTR;
}

/* The call's number is gone by now, but its arguments are not. */
static inline bool context_was_polling(const ucontext_t *context)
{
	const greg_t *registers = context->uc_mcontext.gregs;

	return context_was_cut_short(context) &&
	       (uint32_t)registers[REG_RDX] == LIBUV_POLL_EVENTS &&
	       (uint64_t)(registers[REG_RSI] - registers[REG_RSP]) < LIBUV_POLL_FRAME;
}

/* Not so when the handler runs on an alternate signal stack. */
static inline bool context_shares_stack(const ucontext_t *context)
{
	return (uint64_t)context->uc_mcontext.gregs[REG_RSP] - (uintptr_t)context <
	       SIGNAL_FRAME_REACH;
}

#endif
