#include "perfmap-gen/v8/settings.h"

static const char help[] =
	"usage: perfmap-v8 [-o FILE] PID\n"
	"       perfmap-v8 --follow --perf PERFPID --stacks FILE (PID... | --serve)\n"
	"\n"
	"Prints the map of a running Node.js: its compiled functions, regular expressions and\n"
	"WebAssembly. It only reads: the process is never stopped, signalled or written to.\n"
	"\n"
	"  -o, --output FILE    write the map there, not to standard output\n"
	"  --follow             keep /tmp/perf-PID.journal instead, until Ctrl-C or perf's exit\n"
	"  --perf PERFPID       of the code in each sample of that running perf record\n"
	"  --stacks FILE        and write whole stacks there, as a rule RECORDING.perfmap/v8-stacks\n"
	"  --journal-dir DIR    keep the journals there\n"
	"  --no-await           leave out the functions that await the running one\n"
	"  --serve              read PIDs from standard input and answer each, until its end\n"
	"\n"
	"Examples:\n"
	"  perfmap-record -p 4211 -- sleep 10               whole stacks; runs this for you\n"
	"  perfmap-v8 4211 | perfmap-merge --pid 4211       name compiled code for perf top\n"
	"  perfmap-v8 4211 | perfmap-resolve --map 4211=-   name a recording of it\n";

enum {
	OPTION_NO_AWAIT = OPTION_FIRST_OWN,
};

static const struct option options[] = {
	FOLLOW_OPTIONS,
	{ "no-await", no_argument, NULL, OPTION_NO_AWAIT },
	{ 0 },
};

static bool check(const struct settings *settings, struct error *err)
{
	if (settings->no_await && !settings->common.follow)
		return error_set(err, "--no-await needs --follow");
	if (settings->common.follow && !settings->common.perf) {
		error_set(err,
			  "--follow names what a running perf samples: give --perf and --stacks");
		return error_hint(err, "or let perfmap-record -p PID start both");
	}
	return true;
}

static bool take(void *context, int key, const char *value, struct error *err)
{
	struct settings *settings = context;

	if (key == OPTION_NO_AWAIT) {
		settings->no_await = true;
		return true;
	}
	return follow_take_option(&settings->common, key, value, err) &&
	       (key != CLI_END || check(settings, err));
}

int main(int argc, char **argv)
{
	static const struct cli_command command = { help, options, take };
	struct settings settings = { 0 };
	int status = cli_parse(&command, argc, argv, &settings);

	if (status == CLI_RUN)
		status = settings.common.follow ? follow_v8(&settings) : print_map(&settings);
	vec_deinit(&settings.common.pids);
	return status;
}
