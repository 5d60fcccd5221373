/* Keeps the Nodes of a recording logging. These are Node's struct agent_operations. */
#ifndef PERFMAP_RECORD_NODE_AGENTS_H
#define PERFMAP_RECORD_NODE_AGENTS_H

#include "perf-scripts/record/runtimes/runtime.h"

struct agents *agents_start(const struct settings *settings, struct targets *targets,
			    const char *preload_folder);
void agents_add(struct agents *agents, const struct target *target);
size_t agents_work(struct agents *agents);
void agents_finish(struct agents *agents);
void agents_describe(struct words *out, const struct settings *settings,
		     const struct targets *targets, bool starts);

#endif
