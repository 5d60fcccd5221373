/* The command line. */
#ifndef PERFMAP_FLAME_SETTINGS_H
#define PERFMAP_FLAME_SETTINGS_H

#include "lib/profile/query.h"

#define NOT_GIVEN (-1)

enum counts_per_line {
	COUNTS_ONE,
	COUNTS_TWO
};

struct settings {
	struct query query; /* of folded stacks it has only the one input, which may be "-" */
	bool from_recording;
	const char *before;
	const char *output;
	const char *title;
	const char *unit;
	int counts; /* enum counts_per_line, or NOT_GIVEN */
	int view;   /* enum view, or NOT_GIVEN */
	bool with_source;
	const char *source_root;

	/* For checking the rest. */
	bool has_input_option;
	bool has_recording_option;
};

/* Returns CLI_RUN, or the status with which to exit. Deinit it either way. */
int settings_parse(struct settings *settings, int argc, char **argv);
void settings_deinit(struct settings *settings);

#endif
