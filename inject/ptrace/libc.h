/* What our calls need of the target's libc, be it glibc or musl. We write no code into a target. */
#ifndef PERFMAP_INJECT_PTRACE_LIBC_H
#define PERFMAP_INJECT_PTRACE_LIBC_H

#include "inject/checks/target.h"

struct libc {
	uint64_t dlopen;
	uint64_t syscall;
	uint64_t close;
	/* Instructions to return into. */
	uint64_t sigreturn;
	uint64_t pop_argument;	     /* only on a CPU that returns through the stack */
	uint64_t result_to_argument; /* they lead on to a call that takes the result; may be 0 */
	size_t popped_size;	     /* what those take off the stack, where that varies */
};

bool libc_find(struct libc *libc, const struct target *target, struct error *err);

/* Looks for instructions in libc, then in the other mapped code. Returns their address, or 0. */
uint64_t libc_find_code(const struct libc *libc, const struct target *target, const void *bytes,
			size_t size, size_t alignment);

bool libc_is_musl(const struct target *target);

/* An export of the first mapped library whose file's name starts with `prefix` and has it, or 0. */
uint64_t library_export(const struct target *target, const char *prefix, const char *name);

#endif
