/* What a thread was doing when it was interrupted, from its registers. */
#ifndef PERFMAP_INJECT_X86_64_CONTEXT_H
#define PERFMAP_INJECT_X86_64_CONTEXT_H

#include "lib/base/compiler.h"

#include <linux/audit.h>
#include <sys/syscall.h>
#include <ucontext.h>

#define NATIVE_AUDIT_ARCH AUDIT_ARCH_X86_64

static inline bool is_epoll_wait(uint64_t number)
{
	return number == SYS_epoll_wait || number == SYS_epoll_pwait;
}

static inline uint64_t context_pc(const ucontext_t *context)
{
	return context->uc_mcontext.gregs[REG_RIP];
}

static inline uint64_t context_sp(const ucontext_t *context)
{
	return context->uc_mcontext.gregs[REG_RSP];
}

static inline uint64_t context_fp(const ucontext_t *context)
{
	return context->uc_mcontext.gregs[REG_RBP];
}

/* V8's kRootRegister. */
static inline uint64_t context_v8_root(const ucontext_t *context)
{
	return context->uc_mcontext.gregs[REG_R13];
}

/* A system call leaves its second and third arguments in their registers. */
static inline uint64_t context_second_argument(const ucontext_t *context)
{
	return context->uc_mcontext.gregs[REG_RSI];
}

static inline uint64_t context_third_argument(const ucontext_t *context)
{
	return context->uc_mcontext.gregs[REG_RDX];
}

static inline int64_t context_result(const ucontext_t *context)
{
	return context->uc_mcontext.gregs[REG_RAX];
}

static inline void context_set_result(ucontext_t *context, uint64_t result)
{
	context->uc_mcontext.gregs[REG_RAX] = (greg_t)result;
}

/*
 * `syscall` leaves its return address in rcx. Reading the code could fault: it may be execute-only.
 */
static inline bool context_left_syscall(const ucontext_t *context)
{
	return context->uc_mcontext.gregs[REG_RCX] == context->uc_mcontext.gregs[REG_RIP];
}

#endif
