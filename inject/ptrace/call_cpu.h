/* The part of a remote call that depends on the CPU. Each CPU's folder has one file that does it.
 */
#ifndef PERFMAP_INJECT_PTRACE_CALL_CPU_H
#define PERFMAP_INJECT_PTRACE_CALL_CPU_H

#include "inject/ptrace/call.h"

/* What the thread closes once the function has returned, and before it resumes its own work. */
enum call_cleanup {
	CLOSE_NOTHING,
	CLOSE_RESULT, /* only if libc->result_to_argument was found */
	CLOSE_FD
};

struct call {
	uint64_t function;
	uint64_t arguments[3];
	enum call_cleanup cleanup;
	int fd;
};

/* A thread that is stopped at a system call. `result` holds only at its exit. */
struct syscall_stop {
	uint64_t number;
	uint64_t third_argument;
	uint64_t stack;
	int64_t result;
};

/* Those that return bool set errno when they fail. */

bool cpu_read_stop(const struct tracee *tracee, struct syscall_stop *out);

/* Says whether the CPU checks this thread's returns against a second stack. */
bool cpu_has_shadow_stack(const struct tracee *tracee);

/* Fills in the instructions to return into. False if one that is needed is missing. */
bool cpu_find_instructions(struct libc *libc, const struct target *target);

/* Sets caller->floor, and caller->frame to a signal frame that restores the thread as it is now. */
bool cpu_save_thread(struct caller *caller, uint64_t signal_mask);

/* Pushes what the call returns through, sets caller->resume_stack, and sets the registers. */
bool cpu_start_call(struct caller *caller, const struct call *call);

/* For those: copies data onto the thread's stack, and moves caller->floor to its start. */
bool caller_push(struct caller *caller, const void *data, size_t size, uint64_t alignment);

#endif
