/* Writes what the model learns into the process's journal. */
#ifndef PERFMAP_LUAJIT_JOURNAL_H
#define PERFMAP_LUAJIT_JOURNAL_H

#include "perfmap-gen/luajit/log.h"
#include "perfmap-gen/luajit/target.h"

#define JOURNAL_MAX_BYTES (256 * MIB)

/* Continues the journal of this very process if there is one, and replaces any other. */
bool lua_journal_open(struct log *log, const struct target *target, const struct settings *settings,
		      struct error *err);

void lua_journal_start(struct log *log, uint64_t time);
void lua_journal_stop(struct log *log, const char *reason);

void lua_journal_add_interpreter(struct log *log, const struct model *model, uint64_t time);
/* The departures, the new traces and the changes of functions and built-ins. */
void lua_journal_add_changes(struct log *log, struct model *model, uint64_t start);

#endif
