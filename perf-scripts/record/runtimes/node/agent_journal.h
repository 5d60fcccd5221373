/* The journal that one Node's agent writes: watching it for an early stop, and saving our part. */
#ifndef PERFMAP_RECORD_NODE_AGENT_JOURNAL_H
#define PERFMAP_RECORD_NODE_AGENT_JOURNAL_H

#include "perf-scripts/record/output/archive.h"

struct agent_journal {
	int fd;		    /* -1 until there is one */
	off_t from;	    /* what lies before this is of earlier recordings */
	off_t seen;	    /* its size at the last look */
	unsigned int saved; /* how many files of this process have been saved */
};

/* Opens the one in /tmp, if the agent of an earlier recording has left one, before an attach. */
void agent_journal_init(struct agent_journal *journal, const struct process *process);

/* After an attach. A journal that was started afresh replaces the old one, which is saved. */
void agent_journal_reopen(struct agent_journal *journal, const struct process *process,
			  struct archive *archive);

/* Warns if logging has stopped since the last call, though nobody asked for that. */
void agent_journal_watch(struct agent_journal *journal, const struct process *process);

/* Whether it has grown by more than a tenth since its listing. */
bool agent_journal_is_bloated(const struct agent_journal *journal);

/* Saves and closes it. */
void agent_journal_save(struct agent_journal *journal, const struct process *process,
			struct archive *archive);

/* Removes what the agent of a process that has exited wrote: its journals, and the map at `map`. */
void agent_logs_remove(const struct process *process, const struct place *map);

#endif
