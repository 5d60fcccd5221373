/* The options that every reader of live processes takes. */
#ifndef PERFMAP_FOLLOW_OPTIONS_H
#define PERFMAP_FOLLOW_OPTIONS_H

#include "lib/cli/options.h"
#include "lib/proc/process.h"

/* A program with options of its own makes this the first member of its settings. */
struct follow_settings {
	struct pids pids;
	const char *output;
	const char *journal_folder;
	const char *stacks;
	pid_t perf;
	bool follow;
	bool serve;
	bool census;	 /* --stacks without --follow, where the program has that */
	bool takes_many; /* the program sets this if what it is asked for takes several PIDs */
};

enum {
	OPTION_FOLLOW = CLI_LONG,
	OPTION_JOURNAL_DIR,
	OPTION_PERF,
	OPTION_STACKS,
	OPTION_SERVE,
	OPTION_FIRST_OWN,
};

/* Entries for a table of struct option. */
// clang-format off
#define FOLLOW_OPTIONS                                                  \
	{ "output", required_argument, NULL, 'o' },                     \
	{ "follow", no_argument, NULL, OPTION_FOLLOW },                 \
	{ "journal-dir", required_argument, NULL, OPTION_JOURNAL_DIR }, \
	{ "perf", required_argument, NULL, OPTION_PERF },               \
	{ "stacks", required_argument, NULL, OPTION_STACKS },           \
	{ "serve", no_argument, NULL, OPTION_SERVE }
// clang-format on

/* A struct cli_command's `take`, for those options, the operands and CLI_END. */
bool follow_take_option(void *context, int key, const char *value, struct error *err);

/*
 * For a program in which --stacks takes a file with --follow, and is a command of its own without.
 * Call it before cli_parse(), with the table that has FOLLOW_OPTIONS.
 */
void follow_allow_census(struct option *options, int argc, char **argv);

#endif
