/* What the forked child lists: all that V8 reports, and what V8 leaves out or leaves unnamed. */
#ifndef PERFMAP_INJECT_AGENT_LISTING_LISTER_H
#define PERFMAP_INJECT_AGENT_LISTING_LISTER_H

#include "inject/agent/listing/child.h"

/* Puts the records into the job's queue. False if memory ran out. */
bool lister_run(const struct child_job *job);

#endif
