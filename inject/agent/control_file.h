/* The agent's end of the control file, and how the logs reach it. For the agent's thread only. */
#ifndef PERFMAP_INJECT_AGENT_CONTROL_FILE_H
#define PERFMAP_INJECT_AGENT_CONTROL_FILE_H

#include "lib/base/compiler.h"

/* Makes a control file and waits for an injector's first orders. False if none come. */
bool control_open(void);

/* Takes over the control file of a preload folder. Many agents read it, so none writes to it. */
bool control_adopt(int fd);

void control_close(void);

/* Raises the session's fault if it cannot give a journal. `map` may come back as -1. */
bool control_take_logs(int *journal, int *map);

/* Reads the orders into the session. False if the application has closed the file. */
bool control_read_orders(void);

/* Writes the session's report, if it has changed. */
void control_write_report(void);

#endif
