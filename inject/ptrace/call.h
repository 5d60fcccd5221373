/*
 * Function calls on a tracee. Each returns into rt_sigreturn(), with a signal frame that we have
 * put on the thread's stack, so the thread restores itself whether or not we are still there.
 */
#ifndef PERFMAP_INJECT_PTRACE_CALL_H
#define PERFMAP_INJECT_PTRACE_CALL_H

#include "inject/ptrace/libc.h"
#include "inject/ptrace/tracee.h"

struct call_signal_frame;

/* All zeroes holds nothing. */
struct caller {
	struct tracee *tracee;
	const struct libc *libc;
	struct call_signal_frame *frame;
	uint64_t floor;	       /* the lowest address of the stack that we have used */
	uint64_t resume_stack; /* the stack pointer at the last call's rt_sigreturn() */
	int last_failure;      /* the errno of its latest system call that failed, or 0 */
};

/* Says whether the thread was stopped in its wait for events, as tracee_seize_parked() wants. */
bool call_is_safe(const struct tracee *tracee);

bool caller_init(struct caller *caller, struct tracee *tracee, const struct libc *libc,
		 struct error *err);
void caller_deinit(struct caller *caller);

/*
 * Leaves the thread stopped with the new file open. If it runs on from there, it closes the file.
 */
bool call_memfd_create(struct caller *caller, const char *name, int *fd, struct error *err);

/* Goes on from there with dlopen(), after which the thread closes the file. */
bool call_dlopen(struct caller *caller, const char *path, int fd, struct error *err);

/* Calls a function that has no arguments. */
bool call_function(struct caller *caller, uint64_t address, struct error *err);

#endif
