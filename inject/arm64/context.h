/* What a thread was doing when it was interrupted, from its registers. */
#ifndef PERFMAP_INJECT_ARM64_CONTEXT_H
#define PERFMAP_INJECT_ARM64_CONTEXT_H

#include "lib/base/compiler.h"

#include <linux/audit.h>
#include <sys/syscall.h>
#include <ucontext.h>

#define NATIVE_AUDIT_ARCH AUDIT_ARCH_AARCH64

static inline bool is_epoll_wait(uint64_t number)
{
	return number == SYS_epoll_pwait;
}

static inline uint64_t context_pc(const ucontext_t *context)
{
	return context->uc_mcontext.pc;
}

static inline uint64_t context_sp(const ucontext_t *context)
{
	return context->uc_mcontext.sp;
}

static inline uint64_t context_fp(const ucontext_t *context)
{
	return context->uc_mcontext.regs[29];
}

/* V8's kRootRegister. */
static inline uint64_t context_v8_root(const ucontext_t *context)
{
	return context->uc_mcontext.regs[26];
}

/* A system call leaves its second and third arguments in their registers. */
static inline uint64_t context_second_argument(const ucontext_t *context)
{
	return context->uc_mcontext.regs[1];
}

static inline uint64_t context_third_argument(const ucontext_t *context)
{
	return context->uc_mcontext.regs[2];
}

static inline int64_t context_result(const ucontext_t *context)
{
	return (int64_t)context->uc_mcontext.regs[0];
}

static inline void context_set_result(ucontext_t *context, uint64_t result)
{
	context->uc_mcontext.regs[0] = result;
}

/*
 * `svc` leaves no trace but the call's number in x8, so this knows only the calls that matter to
 * us: the wait for events, and those that unmap. Reading the code could fault: it may be
 * execute-only.
 */
static inline bool context_left_syscall(const ucontext_t *context)
{
	const uint64_t number = context->uc_mcontext.regs[8];

	return is_epoll_wait(number) || number == SYS_munmap || number == SYS_brk;
}

#endif
