/*
 * Command lines of perfmap-inject. We log under a lease of our own: if we are killed it runs out,
 * and releasing it leaves alone any logging that someone else wants.
 */
#ifndef PERFMAP_RECORD_NODE_INJECTOR_H
#define PERFMAP_RECORD_NODE_INJECTOR_H

#include "perf-scripts/record/cli/settings.h"

enum lease_action {
	LEASE_TAKE,
	LEASE_RELEASE
};

/* For running Nodes, whose PIDs the caller adds. */
void injector_words(struct words *out, const struct settings *settings, enum lease_action action);

/* For launched ones. */
void injector_preload_words(struct words *out, const struct settings *settings, const char *folder,
			    enum lease_action action);

#endif
