/* What perfmap-lua can be asked for. Each returns the exit status. */
#ifndef PERFMAP_LUA_COMMANDS_H
#define PERFMAP_LUA_COMMANDS_H

#include "lib/follow/options.h"

int follow_lua(const struct follow_settings *settings);

/* Prints the map of one process, or with `settings->census` the stacks of several. */
int inspect_lua(const struct follow_settings *settings, bool folded);

#endif
