/* The options: ours, and those of perf record that we have to understand or step over. */
#ifndef PERFMAP_RECORD_OPTION_TABLE_H
#define PERFMAP_RECORD_OPTION_TABLE_H

#include "lib/base/span.h"

enum value {
	VALUE_NONE,
	VALUE_REQUIRED,
	VALUE_ATTACHED
};

enum key {
	/* Ours, which perf never sees. */
	KEY_PID,
	KEY_OUTPUT,
	KEY_TREE,
	KEY_CGROUP_OF,
	KEY_IN_CGROUP,
	KEY_UNIT,
	KEY_EVERY,
	KEY_KEEP,
	KEY_KEEP_SIZE,
	KEY_EXEC,
	KEY_ALLOC,
	KEY_SUDO,
	KEY_DRY_RUN,
	KEY_OFF_CPU,
	KEY_NO_BPF,
	KEY_LEASE,
	KEY_MIN_FREE,
	KEY_PERF,
	KEY_RAISED,
	KEY_HELP,
	KEY_VERSION,
	KEY_STACKS,
	KEY_FOR_AGENT,
	KEY_FOR_FOLLOWER,
	KEY_MAX_LOG_SIZE,
	KEY_FRAMES,
	KEY_VIA,
	KEY_TIMEOUT,
	KEY_FOR_RESOLVE,
	KEY_QUIET,
	KEY_EVENT,
	/* perf's, which are passed on. */
	KEY_OTHER,
	KEY_CALL_GRAPH,
	KEY_CLOCK,
	KEY_REGISTERS,
	KEY_FREQUENCY,
	KEY_PERIOD,
	KEY_RING,
	KEY_DELAY,
	KEY_CONTROL,
	KEY_THREADS,
	KEY_PER_THREAD,
	KEY_WHOLE_MACHINE,
	KEY_SEVERAL_FILES,
	KEY_COMPRESSION,
};

struct known_option {
	const char *name;
	char letter;
	enum value value;
	enum key key;
};

/* An option that is not known is perf's, and can have a value only in the same word. */
const struct known_option *option_by_name(struct span name);
const struct known_option *option_by_letter(char letter);

#endif
