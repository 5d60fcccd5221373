#include "perfmap-gen/luajit/settings.h"

#include "lib/base/clock.h"
#include "lib/cli/options.h"

static const char help[] =
	"usage: perfmap-luajit [-o FILE] PID\n"
	"       perfmap-luajit --stacks [--folded] [-o FILE] PID...\n"
	"       perfmap-luajit --follow [--perf PERFPID --stacks FILE] (PID... | --serve)\n"
	"\n"
	"Prints the map of a running LuaJIT, OpenResty or Tarantool: its traces and bytecode.\n"
	"It needs no symbols, and only reads: the process is never stopped or written to.\n"
	"\n"
	"  -o, --output FILE    write the map there, not to standard output\n"
	"  --stacks             print where each coroutine and fiber stands, equal stacks together\n"
	"  --folded             as folded stacks, for perfmap-flame\n"
	"  --follow             keep /tmp/perf-PID.journal instead, until Ctrl-C or their exit\n"
	"  --journal-dir DIR    keep the journals there\n"
	"  --perf PERFPID       walk the Lua stack for each sample of that running perf record\n"
	"  --stacks FILE        and write the stacks there, as a rule RECORDING.perfmap/lua-stacks\n"
	"  --alloc              that perf samples allocations, by the options of --alloc-event\n"
	"  --alloc-event        print those options of perf record for these processes\n"
	"  --serve              read PIDs from standard input and answer each, until its end\n"
	"  --max-bytes SIZE     read at most this much in one search of a process (4G)\n"
	"  --timeout SECONDS    and spend at most this much CPU time on it (10)\n"
	"\n"
	"Examples:\n"
	"  perfmap-record -p 4211 -- sleep 10                 whole Lua stacks; runs this for you\n"
	"  perfmap-record --alloc -p 4211 -- sleep 10         which Lua code allocates\n"
	"  perfmap-luajit --stacks 4211                       what its requests are waiting for\n"
	"  perfmap-luajit 4211 | perfmap-merge --pid 4211     name traces for perf top\n"
	"  perfmap-luajit 4211 | perfmap-resolve --map 4211=- name a recording of it\n";

enum {
	OPTION_MAX_BYTES = OPTION_FIRST_OWN,
	OPTION_TIMEOUT,
	OPTION_FOLDED,
	OPTION_ALLOC,
	OPTION_ALLOC_EVENT,
};

static struct option options[] = {
	FOLLOW_OPTIONS,
	{ "max-bytes", required_argument, NULL, OPTION_MAX_BYTES },
	{ "timeout", required_argument, NULL, OPTION_TIMEOUT },
	{ "folded", no_argument, NULL, OPTION_FOLDED },
	{ "alloc", no_argument, NULL, OPTION_ALLOC },
	{ "alloc-event", no_argument, NULL, OPTION_ALLOC_EVENT },
	{ 0 },
};

static bool check(const struct settings *settings, struct error *err)
{
	const struct follow_settings *common = &settings->common;

	if (settings->folded && !common->census)
		return error_set(err, "--folded needs --stacks, without --follow");
	if (settings->alloc && !common->perf)
		return error_set(err, "--alloc needs --perf; perfmap-record --alloc does it all");
	if (settings->alloc_event && (common->follow || common->census))
		return error_set(err, "--alloc-event goes with neither --follow nor --stacks");
	return true;
}

static bool take(void *context, int key, const char *value, struct error *err)
{
	struct settings *settings = context;

	switch (key) {
	case OPTION_MAX_BYTES:
		return cli_size(value, &settings->max_bytes, err);
	case OPTION_TIMEOUT:
		return cli_seconds(value, &settings->timeout, err);
	case OPTION_FOLDED:
		settings->folded = true;
		return true;
	case OPTION_ALLOC:
		settings->alloc = true;
		return true;
	case OPTION_ALLOC_EVENT:
		settings->alloc_event = settings->common.takes_many = true;
		return true;
	case CLI_END:
		return follow_take_option(&settings->common, key, value, err) &&
		       check(settings, err);
	default:
		return follow_take_option(&settings->common, key, value, err);
	}
}

static int run(const struct settings *settings)
{
	if (settings->common.follow)
		return follow_luajit(settings);
	if (settings->alloc_event)
		return print_alloc_event(settings);
	return settings->common.census ? print_stacks(settings) : print_map(settings);
}

int main(int argc, char **argv)
{
	static const struct cli_command command = { help, options, take };
	struct settings settings = { .max_bytes = 4 * GIB, .timeout = 10 * NS_PER_SECOND };
	int status;

	follow_allow_census(options, argc, argv);
	status = cli_parse(&command, argc, argv, &settings);
	if (status == CLI_RUN)
		status = run(&settings);
	vec_deinit(&settings.common.pids);
	return status;
}
