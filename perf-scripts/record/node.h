/*
 * Keeps the Nodes of a recording logging, through perfmap-inject, under a lease of our own: if we
 * are killed it runs out, and releasing it leaves alone any logging that someone else wants.
 */
#ifndef PERFMAP_RECORD_NODE_H
#define PERFMAP_RECORD_NODE_H

#include "perf-scripts/record/settings.h"
#include "perf-scripts/record/targets.h"

struct injector {
	const struct settings *settings;
	const char *preload_folder; /* NULL unless a command is launched */
	pid_t attaching, attached_to;
	pid_t renewing, renewing_preload;
	uint64_t renewed;
	bool missed_one; /* a process that the user named could not be attached */
};

enum lease_action {
	LEASE_TAKE,
	LEASE_RELEASE
};

/* The command, less the PIDs. */
void injector_words(struct words *out, const struct settings *settings, enum lease_action action);
void preload_words(struct words *out, const struct settings *settings, const char *folder,
		   enum lease_action action);

/* Starts what is due, one attach at a time, and never waits. True while an attach is under way. */
bool injector_work(struct injector *injector, struct targets *targets);

/* Returns once nothing logs for us any more. */
void injector_finish(struct injector *injector, struct targets *targets);

#endif
