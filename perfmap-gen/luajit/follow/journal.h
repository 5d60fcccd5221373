/* Writes what the model learns into the process's journal. */
#ifndef PERFMAP_LUAJIT_FOLLOW_JOURNAL_H
#define PERFMAP_LUAJIT_FOLLOW_JOURNAL_H

#include "lib/follow/log.h"
#include "perfmap-gen/luajit/discover/target.h"

void lua_journal_add_interpreter(struct log *log, const struct model *model, uint64_t time);
/* The departures, the new traces and the changes of functions and built-ins. */
void lua_journal_add_changes(struct log *log, struct model *model, uint64_t start);

#endif
