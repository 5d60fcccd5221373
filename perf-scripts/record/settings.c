#include "perf-scripts/record/settings.h"

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/cli/options.h"

#include <fcntl.h>

#define DEFAULT_LEASE (15 * NS_PER_SECOND)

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
	KEY_FOR_INJECT,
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
	KEY_WHOLE_MACHINE,
	KEY_SEVERAL_FILES,
};

struct known_option {
	const char *name;
	char letter;
	enum value value;
	enum key key;
};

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
	{ "no-deopt", 0, VALUE_NONE, KEY_FOR_INJECT },
	{ "trust-seccomp", 0, VALUE_NONE, KEY_FOR_INJECT },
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
	{ "compression-level", 'z', VALUE_ATTACHED, KEY_OTHER },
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

static const struct known_option unknown_flag = { "", 0, VALUE_ATTACHED, KEY_OTHER };

/* Like perf, takes any unambiguous start of a name. */
static const struct known_option *find_by_name(struct span name)
{
	const struct known_option *found = &unknown_flag;
	size_t matches = 0;

	for (size_t i = 0; name.size && i < ARRAY_SIZE(known_options); i++) {
		if (span_is(name, known_options[i].name))
			return &known_options[i];
		if (strncmp(known_options[i].name, name.data, name.size) == 0 && !matches++)
			found = &known_options[i];
	}
	return matches == 1 ? found : &unknown_flag;
}

static const struct known_option *find_by_letter(char letter)
{
	for (size_t i = 0; i < ARRAY_SIZE(known_options); i++)
		if (known_options[i].letter == letter)
			return &known_options[i];
	return NULL;
}

static pid_t process_of_thread(pid_t thread)
{
	CLEANUP(text_deinit) struct text status = { 0 };
	uint64_t leader;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/status", thread);
	if (file_read_at(AT_FDCWD, path, &status) &&
	    span_to_u64(process_status_field(text_span(&status), "Tgid"), &leader))
		return (pid_t)leader;
	return thread;
}

static bool add_pids(struct pids *pids, const char *list, bool are_threads, struct error *err)
{
	AUTO_FREE char *copy = strdup(list);
	pid_t pid;

	/* Blanks separate too, as in -p "$(pidof nginx)". */
	if (!copy || !copy[strspn(copy, ", \n")])
		return error_set(err, "the list of process ids is empty");
	for (char *state, *word = strtok_r(copy, ", \n", &state); word;
	     word = strtok_r(NULL, ", \n", &state)) {
		if (!cli_pid(word, &pid, err))
			return false;
		if (!vec_push(pids, are_threads ? process_of_thread(pid) : pid))
			return error_nomem(err);
	}
	return true;
}

static bool note_perf_option(struct settings *settings, enum key key, const char *value,
			     struct error *err)
{
	struct perf_choices *perf = &settings->perf;

	if (key == KEY_CALL_GRAPH)
		perf->call_graph = value;
	else if (key == KEY_CLOCK)
		perf->clock = value;
	else if (key == KEY_REGISTERS)
		perf->registers = value;
	else if (key == KEY_FREQUENCY)
		perf->frequency = value;
	perf->period |= key == KEY_PERIOD;
	perf->ring |= key == KEY_RING;
	perf->delay |= key == KEY_DELAY;
	perf->control |= key == KEY_CONTROL;
	perf->several_files |= key == KEY_SEVERAL_FILES;
	perf->whole_machine |= key == KEY_WHOLE_MACHINE;
	perf->own_targets |= key == KEY_WHOLE_MACHINE || key == KEY_THREADS;
	return key != KEY_THREADS || add_pids(&settings->pids, value, true, err);
}

/* perfmap-inject would refuse a wrong value too, but only once the recording is under way. */
static bool pass_to_inject(struct settings *settings, const struct known_option *option,
			   const char *value, struct error *err)
{
	static const char *const routes[] = { "ptrace", "inspector", NULL };
	uint64_t timeout;
	int route;

	words_addf(&settings->inject_options, "--%s%s%s", option->name, *value ? "=" : "", value);
	if (option->key == KEY_VIA)
		return cli_choice(value, routes, &route, err);
	return option->key != KEY_TIMEOUT || cli_seconds(value, &timeout, err);
}

static void note_flag(struct settings *settings, enum key key)
{
	settings->tree |= key == KEY_TREE;
	settings->sudo |= key == KEY_SUDO;
	settings->dry_run |= key == KEY_DRY_RUN;
	settings->off_cpu |= key == KEY_OFF_CPU;
	settings->no_bpf |= key == KEY_NO_BPF;
	settings->quiet |= key == KEY_QUIET;
	settings->help |= key == KEY_HELP;
	settings->version |= key == KEY_VERSION;
}

static bool take(struct settings *settings, const struct known_option *option, const char *value,
		 struct error *err)
{
	switch (option->key) {
	case KEY_PID:
		return add_pids(&settings->pids, value, false, err);
	case KEY_CGROUP_OF:
		return cli_pid(value, &settings->cgroup_of, err);
	case KEY_LEASE:
		return cli_seconds(value, &settings->lease, err);
	case KEY_MIN_FREE:
		return cli_size(value, &settings->min_free, err);
	case KEY_OUTPUT:
		settings->output = value;
		return *value || error_set(err, "-o needs a file's name");
	case KEY_PERF:
		settings->perf_program = value;
		return true;
	case KEY_RAISED:
		settings->raised = value;
		return true;
	case KEY_FOR_INJECT:
	case KEY_VIA:
	case KEY_TIMEOUT:
		return pass_to_inject(settings, option, value, err);
	case KEY_FOR_RESOLVE:
		words_addf(&settings->resolve_options, "--%s", option->name);
		return true;
	case KEY_EVENT:
		/* In place, since --filter applies to the event before it. */
		words_add(&settings->perf.words, "-e");
		words_add(&settings->perf.words, value);
		words_add(&settings->perf.events, value);
		return true;
	default:
		note_flag(settings, option->key);
		return note_perf_option(settings, option->key, value, err);
	}
}

/* `spelling` is the option without its value; `attached` is a value in the same word, or NULL. */
static bool take_with_value(struct settings *settings, const struct known_option *option,
			    struct span spelling, const char *attached, char ***argv,
			    struct error *err)
{
	bool separate = option->value == VALUE_REQUIRED && !attached;
	const char *value = separate ? *++*argv : attached ? attached : "";
	bool is_long = span_starts(spelling, "--");

	if (!value)
		return error_set(err, "%.*s needs a value", SPAN_ARGS(spelling));
	if (attached && option->value == VALUE_NONE)
		return error_set(err, "%.*s takes no value", SPAN_ARGS(spelling));
	if (option->key >= KEY_OTHER) {
		words_addf(&settings->perf.words, "%.*s%s%s", SPAN_ARGS(spelling),
			   attached && is_long ? "=" : "", attached ? attached : "");
		if (separate)
			words_add(&settings->perf.words, value);
	}
	return take(settings, option, value, err);
}

static bool parse_long(struct settings *settings, char ***argv, struct error *err)
{
	const char *word = **argv, *equals = strchrnul(word, '=');

	return take_with_value(settings, find_by_name(span_between(word + 2, equals)),
			       span_between(word, equals), *equals ? equals + 1 : NULL, argv, err);
}

/* Letters may share a word, as in -gF99. */
static bool parse_letters(struct settings *settings, char ***argv, struct error *err)
{
	for (const char *at = **argv + 1; *at; at++) {
		const struct known_option *option = find_by_letter(*at);
		bool has_value = option && option->value != VALUE_NONE;
		const char spelling[] = { '-', *at, '\0' };

		if (!take_with_value(settings, option ? option : &unknown_flag, span_of(spelling),
				     has_value && at[1] ? at + 1 : NULL, argv, err))
			return false;
		if (has_value)
			break;
	}
	return true;
}

static bool check(const struct settings *settings, struct error *err)
{
	if (settings->help || settings->version)
		return true;
	if (!settings->command && !settings->pids.count && !settings->cgroup_of) {
		error_set(err, "nothing to record");
		return error_hint(err, "give -p PID, --cgroup-of PID or -- COMMAND");
	}
	if (strcmp(settings->output, "-") == 0 && isatty(STDOUT_FILENO) && !settings->raised)
		return error_set(err, "-o - would write a recording to the terminal");
	return true;
}

bool settings_parse(struct settings *settings, char **argv, struct error *err)
{
	const char *perf = getenv("PERF");

	*settings = (struct settings){
		.output = "perf.data",
		.lease = DEFAULT_LEASE,
		.perf_program = perf && *perf ? perf : "perf",
	};
	for (argv++; *argv && (*argv)[0] == '-' && (*argv)[1]; argv++) {
		if (strcmp(*argv, "--") == 0) {
			argv++;
			break;
		}
		if (!((*argv)[1] == '-' ? parse_long : parse_letters)(settings, &argv, err))
			return false;
	}
	settings->command = *argv ? argv : NULL;
	return check(settings, err);
}

void settings_deinit(struct settings *settings)
{
	vec_deinit(&settings->pids);
	words_deinit(&settings->inject_options);
	words_deinit(&settings->resolve_options);
	words_deinit(&settings->perf.words);
	words_deinit(&settings->perf.events);
}
