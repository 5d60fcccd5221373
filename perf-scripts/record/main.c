#include "lib/cli/message.h"
#include "lib/cli/options.h"
#include "perf-scripts/record/recorder/recorder.h"
#include "perf-scripts/record/session/dry_run.h"
#include "perf-scripts/record/session/session.h"
#include "perf-scripts/record/windows/windows.h"

#include <fcntl.h>

static const char help[] =
	"usage: perfmap-record [OPTION]... -p PID[,PID...] [-- sleep N]\n"
	"       perfmap-record [OPTION]... -- COMMAND\n"
	"       perfmap-record [OPTION]... --every SECONDS -o FOLDER -p PID[,PID...]\n"
	"\n"
	"Runs perf record and leaves a perf.data in which JS, Lua and C frames have their names.\n"
	"Any option of perf record can be added, and wins over the defaults.\n"
	"\n"
	"  -p, --pid PID,...     record these processes, until the command ends or until Ctrl-C\n"
	"      --tree            and their descendants, present and future\n"
	"      --cgroup-of PID   record every process of this one's container\n"
	"      --in-cgroup PATH  or of this cgroup\n"
	"      --unit NAME       or of this systemd unit\n"
	"  -o, --output FILE     write FILE, FILE.raw and FILE.perfmap (default: perf.data)\n"
	"  -F, --freq HZ         samples a second (default: 99; 999 for a command, 17 with --every)\n"
	"      --off-cpu         record where threads block, for perfmap-fold --weight off-cpu\n"
	"      --alloc           record LuaJIT's allocations, for perfmap-fold --weight alloc\n"
	"      --every SECONDS   record without end, as windows FOLDER/TIME.data\n"
	"      --keep N, --keep-size SIZE\n"
	"                        remove the oldest windows beyond this many, or this size\n"
	"      --exec COMMAND    run it with sh on each finished window, whose path is $1\n"
	"      --sudo            raise perf and our helpers, but not the command or the results\n"
	"      --dry-run         print the commands that would run\n"
	"      --no-bpf          do without the stack walkers: Lua leaves only, and Node's agent\n"
	"      --min-free SIZE   stop before the disk has less than this (default: up to 256M)\n"
	"      --lease SECONDS   how soon Node stops logging if all of us are killed (default: 15)\n"
	"      --perf PROGRAM    the perf to run (default: $PERF, or perf)\n"
	"      --via ROUTE       how to get a running Node's names: read, ptrace or inspector\n"
	"                        (default: read where that is allowed, else ptrace)\n"
	"      --no-await        leave out the callers that await a function\n"
	"      --max-log-size SIZE, --timeout SECONDS, --no-deopt, --trust-seccomp\n"
	"                        for the agent, as for perfmap-inject\n"
	"      --frames all|script|app, --tiers, --no-source-maps\n"
	"                        as for perfmap-resolve\n"
	"  -q, --quiet           say only what went wrong\n"
	"  -h, --help            show this text\n"
	"      --version         show the version\n"
	"\n"
	"examples:\n"
	"  perfmap-record -p 4211 -- sleep 10 && perf report\n"
	"  perfmap-record --tree -p \"$(cat /run/nginx.pid)\"\n"
	"  perfmap-record --sudo -- npm test\n"
	"  perfmap-record --unit shop --every 60 --keep 1440 -o /var/lib/perfmap/shop\n";

/* Our pipes must not get the numbers of standard streams that the caller closed. */
static void fill_standard_streams(void)
{
	int fd;

	while ((fd = open("/dev/null", O_RDWR)) >= 0 && fd <= STDERR_FILENO)
		continue;
	close_pointee(&fd);
}

static bool find_perf(const char *name, char **path, struct error *err)
{
	*path = find_program(name);
	if (*path)
		return true;
	error_errno(err, "cannot run %s", name);
	return error_hint(
		err, "install it (on Debian: apt install linux-perf), or set PERF to its path");
}

/* The half that sudo started. */
static int run_raised(const struct settings *settings)
{
	CLEANUP(files_close) struct files files = { 0 };
	struct recorder_job job = { .settings = settings, .files = &files };
	struct error err;

	if (!recorder_arguments_parse(&job.arguments, settings->raised, &err))
		return cli_usage(&err);
	if (!files_join(&files, settings->output, job.arguments.user, job.arguments.group, &err))
		return cli_fail(&err);
	return recorder_run(&job);
}

int main(int argc, char **argv)
{
	CLEANUP(settings_deinit) struct settings settings = { 0 };
	AUTO_FREE char *perf = NULL;
	struct error err;

	(void)argc;
	fill_standard_streams();
	if (!settings_parse(&settings, argv, &err))
		return cli_usage(&err);
	if (settings.help)
		return cli_help(help);
	if (settings.version)
		return cli_version();
	if (!find_perf(settings.perf_program, &perf, &err))
		return cli_fail(&err);
	if (settings.dry_run)
		return dry_run(&settings);
	settings.perf_program = perf;
	if (settings.raised)
		return run_raised(&settings);
	return settings.windows.length ? windows_run(&settings) : session_run(&settings, argv);
}
