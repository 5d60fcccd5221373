#include "perf-scripts/record/cli/option_table.h"

/* Every option of perf record that takes its value as a separate word has to be here. */
static const struct known_option known_options[] = {
	{ "pid", 'p', VALUE_REQUIRED, KEY_PID },
	{ "output", 'o', VALUE_REQUIRED, KEY_OUTPUT },
	{ "tree", 0, VALUE_NONE, KEY_TREE },
	{ "cgroup-of", 0, VALUE_REQUIRED, KEY_CGROUP_OF },
	{ "sudo", 0, VALUE_NONE, KEY_SUDO },
	{ "dry-run", 0, VALUE_NONE, KEY_DRY_RUN },
	{ "off-cpu", 0, VALUE_NONE, KEY_OFF_CPU },
	{ "no-bpf", 0, VALUE_NONE, KEY_NO_BPF },
	{ "lease", 0, VALUE_REQUIRED, KEY_LEASE },
	{ "min-free", 0, VALUE_REQUIRED, KEY_MIN_FREE },
	{ "perf", 0, VALUE_REQUIRED, KEY_PERF },
	{ "raised", 0, VALUE_REQUIRED, KEY_RAISED },
	{ "help", 'h', VALUE_NONE, KEY_HELP },
	{ "version", 0, VALUE_NONE, KEY_VERSION },
	{ "", 'g', VALUE_NONE, KEY_STACKS },
	{ "via", 0, VALUE_REQUIRED, KEY_VIA },
	{ "timeout", 0, VALUE_REQUIRED, KEY_TIMEOUT },
	{ "no-deopt", 0, VALUE_NONE, KEY_FOR_AGENT },
	{ "trust-seccomp", 0, VALUE_NONE, KEY_FOR_AGENT },
	{ "tiers", 0, VALUE_NONE, KEY_FOR_RESOLVE },
	{ "no-source-maps", 0, VALUE_NONE, KEY_FOR_RESOLVE },
	{ "quiet", 'q', VALUE_NONE, KEY_QUIET },
	{ "event", 'e', VALUE_REQUIRED, KEY_EVENT },
	{ "call-graph", 0, VALUE_REQUIRED, KEY_CALL_GRAPH },
	{ "clockid", 'k', VALUE_REQUIRED, KEY_CLOCK },
	{ "user-regs", 0, VALUE_ATTACHED, KEY_REGISTERS },
	{ "freq", 'F', VALUE_REQUIRED, KEY_FREQUENCY },
	{ "count", 'c', VALUE_REQUIRED, KEY_PERIOD },
	{ "mmap-pages", 'm', VALUE_REQUIRED, KEY_RING },
	{ "delay", 'D', VALUE_REQUIRED, KEY_DELAY },
	{ "control", 0, VALUE_REQUIRED, KEY_CONTROL },
	{ "tid", 't', VALUE_REQUIRED, KEY_THREADS },
	{ "per-thread", 0, VALUE_NONE, KEY_PER_THREAD },
	{ "all-cpus", 'a', VALUE_NONE, KEY_WHOLE_MACHINE },
	{ "cpu", 'C', VALUE_REQUIRED, KEY_OTHER },
	{ "uid", 'u', VALUE_REQUIRED, KEY_WHOLE_MACHINE },
	{ "switch-output", 0, VALUE_ATTACHED, KEY_SEVERAL_FILES },
	{ "switch-output-event", 0, VALUE_REQUIRED, KEY_SEVERAL_FILES },
	{ "timestamp-filename", 0, VALUE_NONE, KEY_SEVERAL_FILES },
	{ "affinity", 0, VALUE_REQUIRED, KEY_OTHER },
	{ "branch-filter", 'j', VALUE_REQUIRED, KEY_OTHER },
	{ "cgroup", 'G', VALUE_REQUIRED, KEY_OTHER },
	{ "clang-opt", 0, VALUE_REQUIRED, KEY_OTHER },
	{ "clang-path", 0, VALUE_REQUIRED, KEY_OTHER },
	{ "compression-level", 'z', VALUE_ATTACHED, KEY_COMPRESSION },
	{ "filter", 0, VALUE_REQUIRED, KEY_OTHER },
	{ "intr-regs", 'I', VALUE_ATTACHED, KEY_OTHER },
	{ "max-size", 0, VALUE_REQUIRED, KEY_OTHER },
	{ "mmap-flush", 0, VALUE_REQUIRED, KEY_OTHER },
	{ "num-thread-synthesize", 0, VALUE_REQUIRED, KEY_OTHER },
	{ "off-cpu-thresh", 0, VALUE_REQUIRED, KEY_OTHER },
	{ "proc-map-timeout", 0, VALUE_REQUIRED, KEY_OTHER },
	{ "realtime", 'r', VALUE_REQUIRED, KEY_OTHER },
	{ "setup-filter", 0, VALUE_REQUIRED, KEY_OTHER },
	{ "snapshot", 'S', VALUE_ATTACHED, KEY_OTHER },
	{ "switch-max-files", 0, VALUE_REQUIRED, KEY_OTHER },
	{ "synth", 0, VALUE_REQUIRED, KEY_OTHER },
	{ "timestamp", 'T', VALUE_NONE, KEY_OTHER },
	{ "vmlinux", 0, VALUE_REQUIRED, KEY_OTHER },
};

/* These cannot be shortened, because their first letters already stand for options of perf's. */
static const struct known_option whole_names[] = {
	{ "in-cgroup", 0, VALUE_REQUIRED, KEY_IN_CGROUP },
	{ "unit", 0, VALUE_REQUIRED, KEY_UNIT },
	{ "every", 0, VALUE_REQUIRED, KEY_EVERY },
	{ "keep", 0, VALUE_REQUIRED, KEY_KEEP },
	{ "keep-size", 0, VALUE_REQUIRED, KEY_KEEP_SIZE },
	{ "exec", 0, VALUE_REQUIRED, KEY_EXEC },
	{ "alloc", 0, VALUE_NONE, KEY_ALLOC },
	{ "no-await", 0, VALUE_NONE, KEY_FOR_FOLLOWER },
	{ "max-log-size", 0, VALUE_REQUIRED, KEY_MAX_LOG_SIZE },
	{ "frames", 0, VALUE_REQUIRED, KEY_FRAMES },
};

static const struct known_option unknown_name = { "", 0, VALUE_ATTACHED, KEY_OTHER };
static const struct known_option unknown_letter = { "", 0, VALUE_NONE, KEY_OTHER };

/* Like perf, takes any unambiguous start of a name. */
const struct known_option *option_by_name(struct span name)
{
	const struct known_option *found = &unknown_name;
	size_t matches = 0;

	for (size_t i = 0; i < ARRAY_SIZE(whole_names); i++)
		if (span_is(name, whole_names[i].name))
			return &whole_names[i];
	for (size_t i = 0; name.size && i < ARRAY_SIZE(known_options); i++) {
		if (span_is(name, known_options[i].name))
			return &known_options[i];
		if (strncmp(known_options[i].name, name.data, name.size) == 0 && !matches++)
			found = &known_options[i];
	}
	return matches == 1 ? found : &unknown_name;
}

const struct known_option *option_by_letter(char letter)
{
	for (size_t i = 0; i < ARRAY_SIZE(known_options); i++)
		if (known_options[i].letter == letter)
			return &known_options[i];
	return &unknown_letter;
}
