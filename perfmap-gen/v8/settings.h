/* What the command line asks for, and the two things that it can ask. Each returns the status. */
#ifndef PERFMAP_V8_SETTINGS_H
#define PERFMAP_V8_SETTINGS_H

#include "lib/follow/options.h"

struct settings {
	struct follow_settings common;
	bool no_await;
};

int print_map(const struct settings *settings);
int follow_v8(const struct settings *settings);

#endif
