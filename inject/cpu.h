/* The injector and the agent run on the target's CPU, so the build chooses its details. */
#ifndef PERFMAP_INJECT_CPU_H
#define PERFMAP_INJECT_CPU_H

#if defined(__aarch64__)
#include "inject/arm64/context.h"
#else
#include "inject/x86_64/context.h"
#endif

/* uv__io_poll() in libuv 1.x waits for this many events, into an array on its stack. */
#define LIBUV_POLL_EVENTS 1024
#define LIBUV_POLL_FRAME (64 * KIB)

/* Far more than a signal frame takes, and far less than lies between two stacks. */
#define SIGNAL_FRAME_REACH (32 * KIB)

static inline bool is_libuv_poll(uint64_t number, uint64_t third_argument)
{
	return is_epoll_wait(number) && (uint32_t)third_argument == LIBUV_POLL_EVENTS;
}

static inline bool context_was_cut_short(const ucontext_t *context)
{
	return context_result(context) == -EINTR && context_left_syscall(context);
}

/* The call's number may be gone by now, but its arguments are not. */
static inline bool context_was_polling(const ucontext_t *context)
{
	return context_was_cut_short(context) &&
	       (uint32_t)context_third_argument(context) == LIBUV_POLL_EVENTS &&
	       context_second_argument(context) - context_sp(context) < LIBUV_POLL_FRAME;
}

/* False when the handler runs on an alternate signal stack. */
static inline bool context_shares_stack(const ucontext_t *context)
{
	return context_sp(context) - (uintptr_t)context < SIGNAL_FRAME_REACH;
}

#endif
