/* A process that we read, and what we know of it. */
#ifndef PERFMAP_LUAJIT_DISCOVER_TARGET_H
#define PERFMAP_LUAJIT_DISCOVER_TARGET_H

#include "perfmap-gen/luajit/discover/survey.h"
#include "perfmap-gen/luajit/settings.h"

struct target {
	const struct process *process;
	struct remote *remote;
	struct model model;
	struct survey survey;
};

/* Takes all zeroes, or one that has been given this same process before. */
void target_init(struct target *target, struct remote *remote, const struct settings *settings);
/* Safe on all zeroes. */
void target_deinit(struct target *target);

/* Points `memory` at the target, for a new look. */
struct heap target_look(struct target *target, struct memory *memory);

/* A sum of enum runtime, by the files that it maps; 0 if that cannot be told. */
unsigned int target_runtimes(const struct target *target);

/* These fill the error, and return false. */
bool target_explain_no_vm(const struct target *target, struct error *err);
bool target_explain_cap(const struct target *target, struct error *err);
bool target_explain_other_build(const struct target *target, struct error *err);

#endif
