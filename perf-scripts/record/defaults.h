/* perf record's options: what the user chose, completed with what gives whole, named stacks. */
#ifndef PERFMAP_RECORD_DEFAULTS_H
#define PERFMAP_RECORD_DEFAULTS_H

#include "perf-scripts/record/settings.h"

/* Where LuaJIT's interpreter keeps its state. perf samples them all along with a stack dump. */
#define LUA_REGISTERS "bx,dx,bp,sp,ip,r14"

struct sampling {
	uint32_t stack_dump; /* bytes a sample; 0 if the user chose frame pointers */
	uint64_t ring_size;  /* bytes a CPU */
	bool kernel;	     /* may be sampled by this user */
	bool tracepoints;    /* --off-cpu can use sched:sched_switch */
};

/* `runtimes` is what the targets may hold; `free_space` is that of the output's file system. */
struct sampling sampling_choose(const struct settings *settings, unsigned int runtimes,
				uint64_t free_space);

/* False if it is no larger than perf's own. */
bool sampling_shrink_ring(struct sampling *sampling);

/* Asks the kernel, for our own rights: perf may have more. PID 0 is this process. */
bool sampling_is_allowed(pid_t pid, bool kernel);

/* Adds "perf record" and all of its options but the output, the targets and the control. */
void sampling_add_options(struct words *out, const struct settings *settings,
			  const struct sampling *sampling);

/* The bytes that a value of --call-graph asks for; for NULL, those that the runtimes need. */
uint32_t sampling_stack_dump(const char *call_graph, unsigned int runtimes);

#endif
