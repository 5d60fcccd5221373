/* What the user's half of perfmap-record tells the recorder, also across sudo. */
#ifndef PERFMAP_RECORD_ARGUMENTS_H
#define PERFMAP_RECORD_ARGUMENTS_H

#include "perf-scripts/record/programs/child.h"

struct recorder_arguments {
	pid_t front; /* the user's half */
	uid_t user;
	gid_t group;
	pid_t keeper, command; /* 0 if there is no command */
	bool shows_progress;
	const char *preload_folder; /* "" if there is none */
};

/* Adds it to a command line, as --raised=TEXT. */
void recorder_arguments_add_option(struct words *out, const struct recorder_arguments *arguments);

/* The result points into `text`. */
bool recorder_arguments_parse(struct recorder_arguments *arguments, const char *text,
			      struct error *err);

#endif
