/* The folder from which launched Nodes load the agent, and to which they write their journals. */
#ifndef PERFMAP_RECORD_PRELOAD_H
#define PERFMAP_RECORD_PRELOAD_H

#include "lib/proc/process.h"
#include "perf-scripts/record/settings.h"

/* Where, in the loader's folder, launched Nodes write. */
#define PRELOAD_JOURNALS "journals"

/* Whether a command is launched, and shows no sign that the loader would harm it. */
bool preload_suits(const struct settings *settings);

/*
 * Makes a folder from which launched Nodes load the agent, and gives the words for NODE_OPTIONS.
 * `folder` holds PATH_MAX bytes.
 */
bool preload_make(const struct settings *settings, char *folder, struct text *node_options,
		  struct error *err);

/* Removes as much of it as the processes that are left below the keeper can do without. */
void preload_remove(const char *folder, const struct process *keeper);

/* Whether the process has the loader in its environment, and the right to write a journal. */
bool preload_is_offered(const char *folder, const struct process *process);

/* Whether the process has begun its journal there. */
bool preload_is_used(const char *folder, const struct process *process);

#endif
