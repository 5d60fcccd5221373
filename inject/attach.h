/* Gets an agent logging, and waits until it has listed the code that exists. */
#ifndef PERFMAP_INJECT_ATTACH_H
#define PERFMAP_INJECT_ATTACH_H

#include "inject/control/channel.h"

/* `channel` is as channel_find() has left it. */
bool attach(struct target *target, struct channel *channel, struct error *err);

#endif
