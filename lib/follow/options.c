#include "lib/follow/options.h"

static bool check(const struct follow_settings *settings, struct error *err)
{
	const bool needs_follow =
		settings->journal_folder || settings->perf || settings->stacks || settings->serve;

	if (needs_follow && !settings->follow)
		return error_set(err, "--journal-dir, --perf, --stacks and --serve need --follow");
	if (!settings->perf != !settings->stacks)
		return error_set(err, "--perf and --stacks go together");
	if (!settings->pids.count && !settings->serve)
		return error_set(err, "which process? Give its PID");
	if (settings->pids.count > 1 && !settings->follow && !settings->census &&
	    !settings->takes_many)
		return error_set(err, "a map is of one process: give one PID");
	if (settings->pids.count > 1 && settings->follow && settings->output)
		return error_set(err, "each process has a journal of its own: use --journal-dir");
	if (settings->output && (settings->serve || settings->journal_folder))
		return error_set(err, "-o names one journal: leave out --serve and --journal-dir");
	return true;
}

bool follow_take_option(void *context, int key, const char *value, struct error *err)
{
	struct follow_settings *settings = context;
	pid_t pid;

	switch (key) {
	case 'o':
		settings->output = value;
		return true;
	case OPTION_FOLLOW:
		settings->follow = true;
		return true;
	case OPTION_JOURNAL_DIR:
		settings->journal_folder = value;
		return true;
	case OPTION_PERF:
		return cli_pid(value, &settings->perf, err);
	case OPTION_STACKS:
		settings->stacks = value;
		settings->census = !value;
		return true;
	case OPTION_SERVE:
		settings->serve = true;
		return true;
	case CLI_OPERAND:
		return cli_pid(value, &pid, err) &&
		       (vec_push(&settings->pids, pid) || error_nomem(err));
	default:
		return check(settings, err);
	}
}

/* getopt takes any unique beginning of an option's name. */
void follow_allow_census(struct option *options, int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		if (span_starts(span_of(argv[i]), "--foll") ||
		    span_starts(span_of(argv[i]), "--perf"))
			return;
	}
	for (; options->name; options++) {
		if (options->val == OPTION_STACKS)
			options->has_arg = no_argument;
	}
}
