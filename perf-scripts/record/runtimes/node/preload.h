/* The folder from which launched Nodes load the agent, and to which they write their journals. */
#ifndef PERFMAP_RECORD_NODE_PRELOAD_H
#define PERFMAP_RECORD_NODE_PRELOAD_H

#include "perf-scripts/record/runtimes/runtime.h"

#define PRELOAD_VARIABLE "NODE_OPTIONS"

/* A launched Node in a PID namespace signs its journal with a PID that perf does not see. */
struct pid_alias {
	pid_t inner_pid, pid;
	uint64_t start_ticks;
};

struct pid_aliases {
	struct pid_alias *items;
	size_t count;
	size_t capacity;
};

/* Whether a command is launched, and shows no sign that the loader would harm it. */
bool preload_suits(const struct settings *settings);

/* Makes the folder, and gives the words for NODE_OPTIONS. Does nothing where it does not suit. */
bool preload_offer(const struct settings *settings, struct preload *preload, struct error *err);

/* Removes as much of the folder as the processes that are left below the keeper can do without. */
void preload_withdraw(const char *folder, const struct process *keeper);

/* Whether the process has the loader in its environment, and the right to write a journal. */
bool preload_is_offered(const char *folder, const struct process *process);

/* The journal that the process has begun there, or -1. */
int preload_open_journal(const char *folder, const struct process *process);

void preload_note_alias(struct pid_aliases *aliases, const struct process *process);

/* Copies all the journals, under the PIDs that perf sees. */
void preload_save_journals(const char *folder, const struct pid_aliases *aliases,
			   struct archive *archive);

#endif
