/*
 * A descriptor of ours in a table that is the application's, which may close it and get its number
 * back for a file of its own. So we look at what it is before each use.
 */
#ifndef PERFMAP_INJECT_AGENT_SYS_DESCRIPTOR_H
#define PERFMAP_INJECT_AGENT_SYS_DESCRIPTOR_H

#include "inject/agent/sys/syscalls.h"

#include <sys/stat.h>

/* All zeroes is a closed one. */
struct descriptor {
	bool open;
	int fd;
	struct stat seen; /* by the last check */
};

/* Takes `fd` over. False if it is negative, so that it can take the result of a call. */
bool descriptor_adopt(struct descriptor *descriptor, long fd);

/* Says whether it is open, and still ours. */
bool descriptor_check(struct descriptor *descriptor);

void descriptor_close(struct descriptor *descriptor);

#endif
