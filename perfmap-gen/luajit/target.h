/* A process that we read. It must not move in memory once it is open. */
#ifndef PERFMAP_LUAJIT_TARGET_H
#define PERFMAP_LUAJIT_TARGET_H

#include "perfmap-gen/luajit/settings.h"
#include "perfmap-gen/luajit/survey.h"

struct target {
	struct process process;
	struct remote remote;
	struct model model;
	struct survey survey;
};

/* Takes all zeroes. */
bool target_open(struct target *target, pid_t pid, const struct settings *settings,
		 struct error *err);
/* Safe on all zeroes, and after a failed open. */
void target_close(struct target *target);

/* Forgets all, and reads the program that the process has exec'd. */
bool target_reopen(struct target *target, struct error *err);

/* Points `memory` at the target, for a new look. */
struct heap target_look(struct target *target, struct memory *memory);

/* A sum of enum runtime, by the files that it maps; 0 if that cannot be told. */
unsigned int target_runtimes(const struct target *target);

/* These fill the error, and return false. */
bool target_explain_no_vm(const struct target *target, struct error *err);
bool target_explain_cap(const struct target *target, struct error *err);
bool target_explain_other_build(const struct target *target, struct error *err);

#endif
