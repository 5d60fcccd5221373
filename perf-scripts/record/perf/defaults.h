/* perf record's options: what the user chose, completed with what gives whole, named stacks. */
#ifndef PERFMAP_RECORD_DEFAULTS_H
#define PERFMAP_RECORD_DEFAULTS_H

#include "perf-scripts/record/runtimes/runtime.h"

struct sampling {
	uint32_t stack_dump;	    /* bytes a sample; 0 if the user chose frame pointers */
	uint64_t ring_size;	    /* bytes a CPU */
	bool kernel;		    /* may be sampled by this user */
	bool tracepoints;	    /* --off-cpu can use sched:sched_switch */
	bool compresses;	    /* we add -z */
	const struct words *events; /* options that a runtime has chosen, as for --alloc; or NULL */
};

/* `free_space` is that of the output's file system. */
struct sampling sampling_choose(const struct settings *settings, const struct targets *targets,
				uint64_t free_space);

/* False if it is no larger than perf's own. */
bool sampling_shrink_ring(struct sampling *sampling);

/* Asks the kernel, for our own rights: perf may have more. PID 0 is this process. */
bool sampling_is_allowed(pid_t pid, bool kernel);

/* Adds "perf record" and all of its options but the output, the targets and the control. */
void sampling_add_options(struct words *out, const struct settings *settings,
			  const struct sampling *sampling);

/* The bytes of stack that a value of --call-graph asks for. */
uint32_t sampling_stack_dump(const char *call_graph);

#endif
