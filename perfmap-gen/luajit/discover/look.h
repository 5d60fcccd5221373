/* One look at a process, for the commands that do not follow it. */
#ifndef PERFMAP_LUAJIT_DISCOVER_LOOK_H
#define PERFMAP_LUAJIT_DISCOVER_LOOK_H

#include "perfmap-gen/luajit/discover/target.h"

/* It must not move in memory once it is open. */
struct look {
	struct process process;
	struct remote remote;
	struct target target;
	struct memory *memory;
};

/* Takes all zeroes. */
bool look_open(struct look *look, pid_t pid, const struct settings *settings, struct error *err);
/* Safe on all zeroes, and after a failure. */
void look_deinit(struct look *look);

/* Each fails if there is no VM. The first stops at the first one; the second fills the model. */
bool look_for_vm(struct look *look, struct error *err);
bool look_around(struct look *look, struct error *err);

/* Says what the search has missed, if anything, and returns the exit status. */
int look_report_gaps(const struct look *look);

#endif
