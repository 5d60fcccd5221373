/* The options that the command and the plugin share. */
#ifndef PERFMAP_FOLD_SETTINGS_H
#define PERFMAP_FOLD_SETTINGS_H

#include "lib/cli/options.h"

enum weight {
	WEIGHT_SAMPLES,
	WEIGHT_PERIOD,
	WEIGHT_OFF_CPU,
	WEIGHT_FIELD,
};

/* Which names lie at the root of each stack. */
enum roots {
	ROOTS_THREAD,
	ROOTS_PROCESS,
	ROOTS_BOTH,
	ROOTS_NONE,
};

/* All zeroes is the defaults. */
struct fold_settings {
	enum weight weight;
	const char *weight_name; /* which is the field's, for WEIGHT_FIELD */
	const char *event;	 /* NULL for all */
	enum roots roots;
	bool ids;
	bool tiers;
};

enum {
	OPTION_WEIGHT = 'w',
	OPTION_EVENT = 'e',
	OPTION_NAMES = CLI_LONG,
	OPTION_IDS,
	OPTION_TIERS,
	OPTION_FIRST_FREE,
};

/* clang-format off */
#define FOLD_OPTIONS \
	{ "weight", required_argument, NULL, OPTION_WEIGHT }, \
	{ "event", required_argument, NULL, OPTION_EVENT }, \
	{ "names", required_argument, NULL, OPTION_NAMES }, \
	{ "ids", no_argument, NULL, OPTION_IDS }, \
	{ "tiers", no_argument, NULL, OPTION_TIERS }
/* clang-format on */

/* Takes one of FOLD_OPTIONS. `value` must outlive the settings. */
bool fold_settings_take(struct fold_settings *settings, int key, const char *value,
			struct error *err);

#endif
