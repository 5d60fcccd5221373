/* The journal and the map. For the agent's thread only. Failures raise the session's fault. */
#ifndef PERFMAP_INJECT_AGENT_LOGS_LOGS_H
#define PERFMAP_INJECT_AGENT_LOGS_LOGS_H

#include "inject/agent/logs/queue.h"

/*
 * Takes both over. `map` may be -1. The journal has its first lines, and is open for reading too.
 */
void logs_open(int journal, int map);

/* Code or a move. */
void logs_add(const struct record *record, const char *payload);

/* Only the lines that describe the record's code, which is in the logs already. */
void logs_add_description(const struct record *record, const char *payload);

/* Tells a reader of the recording why the thread warmed up again. */
void logs_add_deoptimisation(uint64_t time);

/* Also brings the report's figures up to date. */
void logs_flush(void);

bool logs_have(uint64_t address, uint64_t size);

/* Says whether any code that was logged holds the address. Takes time by the size of the logs. */
bool logs_cover(uint64_t address);

/* Ends the journal's span. Does nothing if they are closed. */
void logs_close(const char *reason);

#endif
