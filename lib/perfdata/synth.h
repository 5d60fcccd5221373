/* Records of our own making. perf sorts by `time`, and keeps the order of equal times. */
#ifndef PERFMAP_PERFDATA_SYNTH_H
#define PERFMAP_PERFDATA_SYNTH_H

#include "lib/perfdata/records.h"
#include "lib/perfdata/sample.h"
#include "lib/perfdata/writer.h"

/* Where the path lies in the record that perf_synth_mmap() writes. */
#define PERF_MMAP2_PATH_OFFSET 72

/*
 * Adds an event of the given name whose samples hold an ip, pid, tid, time, period and call
 * chain. The caller may change its attr until the writer is made. NULL on failure.
 */
struct perf_event *perf_synth_event(struct perf_meta *meta, const char *name, struct error *err);

/*
 * Uses event, misc, ip, pid, tid, time, addr, cpu, period, chain, regs and stack, as far as the
 * event samples them. The caller starts the chain with PERF_CONTEXT_USER.
 */
bool perf_synth_sample(struct perf_writer *writer, const struct perf_sample *sample,
		       struct error *err);

/* The mapping is always executable. */
bool perf_synth_mmap(struct perf_writer *writer, const struct perf_mmap *mmap, uint64_t time,
		     struct error *err);
bool perf_synth_comm(struct perf_writer *writer, const struct perf_comm *comm, uint64_t time,
		     struct error *err);

/* `type` is PERF_RECORD_FORK or PERF_RECORD_EXIT. */
bool perf_synth_task(struct perf_writer *writer, uint32_t type, const struct perf_task *task,
		     struct error *err);

/* Lets perf process what came before the previous round, instead of holding it all. */
bool perf_synth_round(struct perf_writer *writer, struct error *err);

#endif
