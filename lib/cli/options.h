/* The command line that all our programs share. */
#ifndef PERFMAP_CLI_OPTIONS_H
#define PERFMAP_CLI_OPTIONS_H

#include "lib/base/error.h"

#include <getopt.h>

enum {
	CLI_OPERAND = 1, /* a word that is no option */
	CLI_END,	 /* nothing is left: the time to check the settings as a whole */
	CLI_LONG = 256,	 /* the first key for options that have no letter */
};

/* What cli_parse() returns when the program should go on. */
#define CLI_RUN (-1)

struct cli_command {
	const char *help;
	/*
	 * Ends with a zeroed entry; at most 40. An option whose key is a letter has that short form
	 * too. --help, -h and --version are added.
	 */
	const struct option *options;
	/* Called for each option and operand in order, then with CLI_END. Failing is wrong usage.
	 */
	bool (*take)(void *settings, int key, const char *value, struct error *err);
};

/*
 * Returns CLI_RUN, or the status with which to exit. It also makes a closed pipe end the program
 * quietly, and a file size limit an error that can be reported.
 */
int cli_parse(const struct cli_command *command, int argc, char **argv, void *settings);

/* For a program that parses its own words. Each returns the status with which to exit. */
int cli_flush(void);
int cli_help(const char *help);
int cli_version(void);
int cli_usage(const struct error *err);

bool cli_pid(const char *word, pid_t *out, struct error *err);
/* Over zero, with a fraction if wanted. */
bool cli_seconds(const char *word, uint64_t *ns, struct error *err);
/* Bytes, with K, M or G for powers of 1024. */
bool cli_size(const char *word, uint64_t *bytes, struct error *err);
/* The word's index among `choices`, which end with NULL. */
bool cli_choice(const char *word, const char *const *choices, int *index, struct error *err);

#endif
