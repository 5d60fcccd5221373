/* What the command line asks for, and the things that the program can do. */
#ifndef PERFMAP_LUAJIT_SETTINGS_H
#define PERFMAP_LUAJIT_SETTINGS_H

#include "lib/follow/options.h"

struct settings {
	struct follow_settings common;
	uint64_t max_bytes;
	uint64_t timeout;
	bool alloc;
	bool alloc_event;
	bool folded;
};

/* Each returns the exit status. */
int print_map(const struct settings *settings);
int print_stacks(const struct settings *settings);
int print_alloc_event(const struct settings *settings);
int follow_luajit(const struct settings *settings);

#endif
