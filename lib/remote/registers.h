/* Reads the registers of a process's running threads without stopping them, by sampling them. */
#ifndef PERFMAP_REMOTE_REGISTERS_H
#define PERFMAP_REMOTE_REGISTERS_H

#include "lib/proc/process.h"

/* Gets the registers of the mask, in the order of their bits. Says whether it has seen enough. */
typedef bool registers_visitor(void *context, const uint64_t *registers);

/*
 * `mask` is a sample_regs_user of perf_event_open(2). Says whether the visitor had enough within
 * a fifth of a second for each thread. It gets nothing if we may not sample the process.
 */
bool sample_registers(const struct process *process, uint64_t mask, registers_visitor *visit,
		      void *context);

#endif
