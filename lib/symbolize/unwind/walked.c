#include "lib/symbolize/unwind/walked.h"

/* Stacks are paired within microseconds, which no estimate of another clock reaches. */
bool walk_stack_query(const struct walk *walk, struct stackfile_query *query)
{
	const struct perf_sample *sample = walk->sample;
	const struct arch *arch = walk->survey->arch;
	const struct registers *regs = &walk->regs;

	*query = (struct stackfile_query){
		.time = sample->time,
		.tid = sample->tid,
		.follows_walk = sample->event->attr.type == PERF_TYPE_TRACEPOINT,
	};
	if (arch && register_known(regs, arch->ip))
		query->ip = regs->value[arch->ip];
	else if ((sample->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER)
		query->ip = sample->ip;
	if (arch && register_known(regs, arch->sp))
		query->sp = regs->value[arch->sp];
	return walk->survey->clock.fit == CLOCK_FIT_EXACT;
}
