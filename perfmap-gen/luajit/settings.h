/* What the command line asks for, and the things that the program can do. */
#ifndef PERFMAP_LUAJIT_SETTINGS_H
#define PERFMAP_LUAJIT_SETTINGS_H

#include "lib/follow/options.h"

struct settings {
	struct follow_settings common;
	uint64_t max_bytes;
	uint64_t timeout;
};

/* Each returns the exit status. */
int print_map(const struct settings *settings);
int follow_luajit(const struct settings *settings);

#endif
