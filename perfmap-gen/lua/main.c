#include "perfmap-gen/lua/commands.h"

static const char help[] =
	"usage: perfmap-lua [-o FILE] PID\n"
	"       perfmap-lua --stacks [--folded] [-o FILE] PID...\n"
	"       perfmap-lua --follow --perf PERFPID --stacks FILE (PID... | --serve)\n"
	"\n"
	"Prints the functions of a running Lua 5.1 to 5.5, as in Redis, HAProxy or the lua command.\n"
	"It needs no symbols, and only reads: the process is never stopped or written to.\n"
	"\n"
	"  -o, --output FILE    write there, not to standard output\n"
	"  --stacks             print where each coroutine stands, equal stacks together\n"
	"  --folded             as folded stacks, for perfmap-flame\n"
	"  --follow             keep /tmp/perf-PID.puc.journal instead, until Ctrl-C or their exit\n"
	"  --journal-dir DIR    keep the journals there\n"
	"  --perf PERFPID       walk the Lua stack for each sample of that running perf record\n"
	"  --stacks FILE        and write the stacks there, as a rule RECORDING.perfmap/puc-stacks\n"
	"  --serve              read PIDs from standard input and answer each, until its end\n"
	"\n"
	"Examples:\n"
	"  perfmap-record -p 4211 -- sleep 10     whole Lua stacks; runs this for you\n"
	"  perfmap-lua --stacks 4211              where a stuck script is\n";

enum {
	OPTION_FOLDED = OPTION_FIRST_OWN
};

struct settings {
	struct follow_settings common;
	bool folded;
};

static bool take(void *context, int key, const char *value, struct error *err)
{
	struct settings *settings = context;

	settings->folded |= key == OPTION_FOLDED;
	if (key == CLI_END && settings->folded && !settings->common.census)
		return error_set(err, "--folded needs --stacks, without --follow");
	return key == OPTION_FOLDED || follow_take_option(&settings->common, key, value, err);
}

int main(int argc, char **argv)
{
	struct option options[] = { FOLLOW_OPTIONS,
				    { "folded", no_argument, NULL, OPTION_FOLDED },
				    { 0 } };
	const struct cli_command command = { help, options, take };
	struct settings settings = { 0 };
	int status;

	follow_allow_census(options, argc, argv);
	status = cli_parse(&command, argc, argv, &settings);
	if (status == CLI_RUN)
		status = settings.common.follow ? follow_lua(&settings.common)
						: inspect_lua(&settings.common, settings.folded);
	vec_deinit(&settings.common.pids);
	return status;
}
