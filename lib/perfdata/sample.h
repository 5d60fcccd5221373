/* Samples, whose layout depends on their event. */
#ifndef PERFMAP_PERFDATA_SAMPLE_H
#define PERFMAP_PERFDATA_SAMPLE_H

#include "lib/perfdata/reader.h"

/* Fields that the event does not sample are 0. Pointers lead into the record. */
struct perf_sample {
	const struct perf_event *event;
	uint16_t misc;
	uint32_t pid; /* UINT32_MAX if not sampled, as are the next two */
	uint32_t tid;
	uint32_t cpu;
	uint64_t ip;
	uint64_t time;
	uint64_t addr;
	uint64_t id;
	uint64_t period;       /* the event's fixed period, if not sampled */
	const uint64_t *chain; /* innermost first, with PERF_CONTEXT_* marks */
	size_t chain_length;
	const uint8_t *raw;
	size_t raw_size;
	uint64_t regs_abi;    /* PERF_SAMPLE_REGS_ABI_* */
	const uint64_t *regs; /* those in attr.sample_regs_user; NULL in a kernel thread */
	const uint8_t *stack; /* from the user stack pointer up, 8-aligned */
	size_t stack_size;
	bool stack_full; /* the dump ended because of its size, not at the end of the stack */
	struct {
		size_t ip, chain, chain_end, regs, stack_end;
	} offsets; /* in the record; where the field would be, if it is absent */
};

/* False if the record is too short for its event's fields, or belongs to no event. */
bool perf_sample_parse(const struct perf_meta *meta, const struct perf_record *record,
		       struct perf_sample *sample);

/*
 * Fills event, pid, tid, time, id and cpu from the trailer of a kernel record that is not a
 * sample. False if it has none.
 */
bool perf_sample_parse_trailer(const struct perf_meta *meta, const struct perf_record *record,
			       struct perf_sample *sample);

/* The time of any record, at little cost. 0 if it has none. */
uint64_t perf_record_time(const struct perf_meta *meta, const struct perf_record *record);

/* `reg` is perf's number for it, as in <asm/perf_regs.h>. False if it was not sampled. */
bool perf_sample_register(const struct perf_sample *sample, unsigned int reg, uint64_t *value);

/* Whether an entry of a call chain is a PERF_CONTEXT_* mark rather than an address. */
static inline bool perf_is_context(uint64_t entry)
{
	return entry >= (uint64_t)PERF_CONTEXT_MAX;
}

/* The longest chain that perf_sample_rewrite() can fit into this sample. */
size_t perf_sample_chain_room(const struct perf_record *record, const struct perf_sample *sample,
			      bool drop_dump);

/*
 * Copies the record to `out`, which holds PERF_RECORD_SIZE_MAX bytes, with the ip and chain that
 * `sample` has now. With `drop_dump`, the user registers and stack are left out. Returns the size.
 */
size_t perf_sample_rewrite(const struct perf_record *record, const struct perf_sample *sample,
			   bool drop_dump, uint8_t *out);

#endif
