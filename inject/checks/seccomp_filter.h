/* Runs a seccomp filter, which is classic BPF, on a system call that we have yet to cause. */
#ifndef PERFMAP_INJECT_CHECKS_SECCOMP_FILTER_H
#define PERFMAP_INJECT_CHECKS_SECCOMP_FILTER_H

#include "lib/base/compiler.h"

#include <linux/filter.h>
#include <linux/seccomp.h>

/* Returns the seccomp action for this call. An invalid filter counts as KILL. */
uint32_t filter_run(const struct sock_filter *program, size_t count,
		    const struct seccomp_data *call);

#endif
