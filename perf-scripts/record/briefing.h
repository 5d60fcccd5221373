/* What the user's half of perfmap-record tells the recorder, also across sudo. */
#ifndef PERFMAP_RECORD_BRIEFING_H
#define PERFMAP_RECORD_BRIEFING_H

#include "perf-scripts/record/child.h"

struct briefing {
	pid_t front;
	uid_t user;
	gid_t group;
	pid_t keeper, command; /* 0 if there is no command */
	bool shows_progress;
	const char *preload_folder; /* "" if there is none */
};

/* Adds it to a command line, as --raised=TEXT. */
void briefing_add_option(struct words *out, const struct briefing *briefing);

/* The result points into `text`. */
bool briefing_parse(struct briefing *briefing, const char *text, struct error *err);

#endif
