#include "perfmap-gen/luajit/settings.h"

#include "lib/base/clock.h"
#include "lib/cli/options.h"

static const char help[] =
	"usage: perfmap-luajit [-o FILE] PID\n"
	"       perfmap-luajit --follow [--perf PERFPID --stacks FILE] (PID... | --serve)\n"
	"\n"
	"Prints the map of a running LuaJIT, OpenResty or Tarantool: its traces and bytecode.\n"
	"It needs no symbols, and only reads: the process is never stopped or written to.\n"
	"\n"
	"  -o, --output FILE    write the map there, not to standard output\n"
	"  --follow             keep /tmp/perf-PID.journal instead, until Ctrl-C or their exit\n"
	"  --journal-dir DIR    keep the journals there\n"
	"  --perf PERFPID       walk the Lua stack for each sample of that running perf record\n"
	"  --stacks FILE        and write the stacks there, as a rule RECORDING.perfmap/lua-stacks\n"
	"  --serve              read PIDs from standard input and answer each, until its end\n"
	"  --max-bytes SIZE     read at most this much in one search of a process (4G)\n"
	"  --timeout SECONDS    and spend at most this much CPU time on it (10)\n"
	"\n"
	"Examples:\n"
	"  perfmap-record -p 4211 -- sleep 10                 whole Lua stacks; runs this for you\n"
	"  perfmap-luajit 4211 | perfmap-merge --pid 4211     name traces for perf top\n"
	"  perfmap-luajit 4211 | perfmap-resolve --map 4211=- name a recording of it\n";

enum {
	OPTION_FOLLOW = CLI_LONG,
	OPTION_JOURNAL_DIR,
	OPTION_PERF,
	OPTION_STACKS,
	OPTION_SERVE,
	OPTION_MAX_BYTES,
	OPTION_TIMEOUT,
};

static const struct option options[] = {
	{ "output", required_argument, NULL, 'o' },
	{ "follow", no_argument, NULL, OPTION_FOLLOW },
	{ "journal-dir", required_argument, NULL, OPTION_JOURNAL_DIR },
	{ "perf", required_argument, NULL, OPTION_PERF },
	{ "stacks", required_argument, NULL, OPTION_STACKS },
	{ "serve", no_argument, NULL, OPTION_SERVE },
	{ "max-bytes", required_argument, NULL, OPTION_MAX_BYTES },
	{ "timeout", required_argument, NULL, OPTION_TIMEOUT },
	{ 0 },
};

static bool check(const struct settings *settings, struct error *err)
{
	const bool needs_follow =
		settings->journal_folder || settings->perf || settings->stacks || settings->serve;

	if (needs_follow && !settings->follow)
		return error_set(err, "--journal-dir, --perf, --stacks and --serve need --follow");
	if (!settings->perf != !settings->stacks)
		return error_set(err, "--perf and --stacks go together");
	if (!settings->pids.count && !settings->serve)
		return error_set(err, "which process? Give its PID");
	if (settings->pids.count > 1 && !settings->follow)
		return error_set(err, "a map is of one process: give one PID");
	if (settings->pids.count > 1 && settings->output)
		return error_set(err, "each process has a journal of its own: use --journal-dir");
	if (settings->output && (settings->serve || settings->journal_folder))
		return error_set(err, "-o names one journal: leave out --serve and --journal-dir");
	return true;
}

static bool take(void *context, int key, const char *value, struct error *err)
{
	struct settings *settings = context;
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
		return true;
	case OPTION_SERVE:
		settings->serve = true;
		return true;
	case OPTION_MAX_BYTES:
		return cli_size(value, &settings->max_bytes, err);
	case OPTION_TIMEOUT:
		return cli_seconds(value, &settings->timeout, err);
	case CLI_OPERAND:
		return cli_pid(value, &pid, err) &&
		       (vec_push(&settings->pids, pid) || error_nomem(err));
	default:
		return check(settings, err);
	}
}

int main(int argc, char **argv)
{
	static const struct cli_command command = { help, options, take };
	struct settings settings = { .max_bytes = 4 * GIB, .timeout = 10 * NS_PER_SECOND };
	int status = cli_parse(&command, argc, argv, &settings);

	if (status == CLI_RUN)
		status = settings.follow ? follow(&settings) : print_map(&settings);
	vec_deinit(&settings.pids);
	return status;
}
