/* What the command line asks for, and the two things that the program can do. */
#ifndef PERFMAP_LUAJIT_SETTINGS_H
#define PERFMAP_LUAJIT_SETTINGS_H

#include "lib/proc/process.h"

struct settings {
	struct pids pids;
	const char *output;
	const char *journal_folder;
	const char *stacks;
	pid_t perf;
	uint64_t max_bytes;
	uint64_t timeout;
	bool follow;
	bool serve;
};

/* Each returns the exit status. */
int print_map(const struct settings *settings);
int follow(const struct settings *settings);

#endif
