#include "perf-scripts/record/cli/settings.h"

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/cli/options.h"
#include "perf-scripts/record/cli/option_table.h"

#include <fcntl.h>

#define DEFAULT_LEASE (15 * NS_PER_SECOND)
#define SHORTEST_WINDOW (100 * NS_PER_MS)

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
	perf->per_thread |= key == KEY_PER_THREAD;
	perf->several_files |= key == KEY_SEVERAL_FILES;
	perf->compression |= key == KEY_COMPRESSION;
	perf->whole_machine |= key == KEY_WHOLE_MACHINE;
	perf->own_targets |= key == KEY_WHOLE_MACHINE || key == KEY_THREADS;
	return key != KEY_THREADS || add_pids(&settings->pids, value, true, err);
}

/* The program that gets the option would refuse a wrong value too, but only much later. */
static bool pass_on(struct settings *settings, const struct known_option *option, const char *value,
		    struct error *err)
{
	static const char *const routes[] = { "read", "ptrace", "inspector", NULL };
	static const char *const views[] = { "all", "script", "app", NULL };
	uint64_t number;
	int choice = ROUTE_BEST;

	switch (option->key) {
	case KEY_VIA:
		if (!cli_choice(value, routes, &choice, err))
			return false;
		settings->route = (enum route)choice;
		return true;
	case KEY_TIMEOUT:
		settings->has_timeout = true;
		words_addf(&settings->agent_options, "--timeout=%s", value);
		return cli_seconds(value, &number, err);
	case KEY_MAX_LOG_SIZE:
		words_addf(&settings->agent_options, "--max-size=%s", value);
		return cli_size(value, &number, err);
	case KEY_FRAMES:
		words_addf(&settings->resolve_options, "--frames=%s", value);
		return cli_choice(value, views, &choice, err);
	case KEY_FOR_AGENT:
		words_addf(&settings->agent_options, "--%s", option->name);
		return true;
	case KEY_FOR_RESOLVE:
		words_addf(&settings->resolve_options, "--%s", option->name);
		return true;
	default:
		settings->alloc |= option->key == KEY_ALLOC;
		words_addf(&settings->follower_options, "--%s", option->name);
		return true;
	}
}

static bool take_window_option(struct window_choices *windows, enum key key, const char *value,
			       struct error *err)
{
	if (key == KEY_EVERY)
		return cli_seconds(value, &windows->length, err);
	if (key == KEY_KEEP_SIZE)
		return cli_size(value, &windows->keep_size, err) &&
		       (windows->keep_size || error_set(err, "--keep-size needs a size over 0"));
	if (key == KEY_KEEP)
		return (span_to_u64(span_of(value), &windows->keep) && windows->keep) ||
		       error_set(err, "--keep needs a number of windows over 0, not: %s", value);
	windows->exec = value;
	return *value || error_set(err, "--exec needs a command");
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
		settings->output = strcmp(value, "/dev/stdout") == 0 ? "-" : value;
		return *value || error_set(err, "-o needs a file's name");
	case KEY_PERF:
		settings->perf_program = value;
		return true;
	case KEY_RAISED:
		settings->raised = value;
		return true;
	case KEY_IN_CGROUP:
		settings->in_cgroup = value;
		return *value || error_set(err, "--in-cgroup needs a cgroup's path");
	case KEY_UNIT:
		settings->unit = value;
		return (*value && !strchr(value, '/')) ||
		       error_set(err, "--unit needs a unit's name, such as nginx.service");
	case KEY_EVERY:
	case KEY_KEEP:
	case KEY_KEEP_SIZE:
	case KEY_EXEC:
		return take_window_option(&settings->windows, option->key, value, err);
	case KEY_VIA:
	case KEY_TIMEOUT:
	case KEY_MAX_LOG_SIZE:
	case KEY_FRAMES:
	case KEY_ALLOC:
	case KEY_FOR_AGENT:
	case KEY_FOR_FOLLOWER:
	case KEY_FOR_RESOLVE:
		return pass_on(settings, option, value, err);
	case KEY_EVENT:
		/* In place, since --filter applies to the event before it. */
		words_add(&settings->perf.words, "-e");
		words_add(&settings->perf.words, value);
		words_add(&settings->perf.events, value);
		return true;
	default:
		if (option->key == KEY_DELAY || option->key == KEY_CONTROL ||
		    option->key == KEY_SEVERAL_FILES)
			settings->perf.timing = option->name;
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

	return take_with_value(settings, option_by_name(span_between(word + 2, equals)),
			       span_between(word, equals), *equals ? equals + 1 : NULL, argv, err);
}

/* Letters may share a word, as in -gF99. */
static bool parse_letters(struct settings *settings, char ***argv, struct error *err)
{
	for (const char *at = **argv + 1; *at; at++) {
		const struct known_option *option = option_by_letter(*at);
		bool has_value = option->value != VALUE_NONE;
		const char spelling[] = { '-', *at, '\0' };

		if (!take_with_value(settings, option, span_of(spelling),
				     has_value && at[1] ? at + 1 : NULL, argv, err))
			return false;
		if (has_value)
			break;
	}
	return true;
}

static bool check_windows(const struct settings *settings, struct error *err)
{
	const struct window_choices *windows = &settings->windows;
	const struct perf_choices *perf = &settings->perf;

	if (!windows->length)
		return !(windows->keep || windows->keep_size || windows->exec) ||
		       error_set(err, "--keep, --keep-size and --exec need --every SECONDS");
	if (windows->length < SHORTEST_WINDOW)
		return error_set(err, "--every needs at least 0.1 seconds");
	if (!settings->output || settings_to_stdout(settings))
		return error_set(err, "--every needs a folder for its windows: -o FOLDER");
	if (settings->sudo) {
		error_set(err, "--sudo would ask for a password at each window of --every");
		return error_hint(err, "put sudo before the whole command instead");
	}
	return !(perf->timing || perf->clock) ||
	       error_set(
		       err,
		       "--every starts and ends each perf itself, on its own clock: leave out --%s",
		       perf->timing ? perf->timing : "clockid");
}

static bool check_conflicts(const struct settings *settings, struct error *err)
{
	if (!!settings->cgroup_of + !!settings->in_cgroup + !!settings->unit > 1)
		return error_set(err, "give only one of --cgroup-of, --in-cgroup and --unit");
	if (settings->no_bpf && (settings->route == ROUTE_READ || settings->alloc))
		return error_set(err, "%s needs BPF, which --no-bpf turns off",
				 settings->alloc ? "--alloc" : "--via read");
	if (settings->alloc && settings_launch(settings))
		return error_set(err,
				 "--alloc needs a process that is running already: give -p PID");
	if (settings->alloc && settings->perf.timing)
		return error_set(err, "--alloc turns the event on and off itself: leave out --%s",
				 settings->perf.timing);
	if (settings->alloc && (settings->off_cpu || settings->perf.events.count))
		return error_set(err, "--alloc chooses the event: leave out %s",
				 settings->off_cpu ? "--off-cpu" : "-e");
	return true;
}

static bool check(struct settings *settings, struct error *err)
{
	if (settings->help || settings->version)
		return true;
	if (!settings->command && !settings->pids.count && !settings_name_a_cgroup(settings)) {
		error_set(err, "nothing to record");
		return error_hint(err, "give -p PID, --cgroup-of PID, --unit NAME or -- COMMAND");
	}
	if (!check_windows(settings, err) || !check_conflicts(settings, err))
		return false;
	if (!settings->output)
		settings->output = "perf.data";
	if (settings_to_stdout(settings) && isatty(STDOUT_FILENO) && !settings->raised)
		return error_set(err, "-o - would write a recording to the terminal");
	return true;
}

bool settings_parse(struct settings *settings, char **argv, struct error *err)
{
	const char *perf = getenv("PERF");

	*settings = (struct settings){
		.route = ROUTE_BEST,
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
	words_deinit(&settings->agent_options);
	words_deinit(&settings->follower_options);
	words_deinit(&settings->resolve_options);
	words_deinit(&settings->perf.words);
	words_deinit(&settings->perf.events);
}
