#include "lib/cli/message.h"
#include "lib/cli/options.h"
#include "perf-scripts/record/dryrun.h"
#include "perf-scripts/record/recorder.h"
#include "perf-scripts/record/session.h"

#include <fcntl.h>

static const char help[] =
	"usage: perfmap-record [OPTION]... -p PID[,PID...] [-- sleep N]\n"
	"       perfmap-record [OPTION]... -- COMMAND\n"
	"\n"
	"Runs perf record and leaves a perf.data in which JS, Lua and C frames have their names.\n"
	"Any option of perf record can be added, and wins over the defaults.\n"
	"\n"
	"  -p, --pid PID,...     record these processes, until the command ends or until Ctrl-C\n"
	"      --tree            and their descendants, present and future\n"
	"      --cgroup-of PID   record every process of this one's container\n"
	"  -o, --output FILE     write FILE, FILE.raw and FILE.perfmap (default: perf.data)\n"
	"  -F, --freq HZ         samples a second (default: 99 when attaching, 999 for a command)\n"
	"      --off-cpu         record where threads block, for perfmap-fold --weight off-cpu\n"
	"      --sudo            raise perf and our helpers, but not the command or the results\n"
	"      --dry-run         print the commands that would run\n"
	"      --no-bpf          do without the Lua stack walker: Lua leaves only\n"
	"      --min-free SIZE   stop before the disk has less than this (default: up to 256M)\n"
	"      --lease SECONDS   how soon Node stops logging if all of us are killed (default: 15)\n"
	"      --perf PROGRAM    the perf to run (default: $PERF, or perf)\n"
	"      --via ROUTE, --timeout SECONDS, --no-deopt, --trust-seccomp\n"
	"                        as for perfmap-inject\n"
	"      --tiers, --no-source-maps\n"
	"                        as for perfmap-resolve\n"
	"  -q, --quiet           say only what went wrong\n"
	"  -h, --help            show this text\n"
	"      --version         show the version\n"
	"\n"
	"examples:\n"
	"  perfmap-record -p 4211 -- sleep 10 && perf report\n"
	"  perfmap-record --tree -p \"$(cat /run/nginx.pid)\"\n"
	"  perfmap-record --sudo -- npm test\n";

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
#ifndef __x86_64__
	return error_set(err, "recording needs x86-64; the tools that read files work on this CPU");
#endif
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
	struct follower follower = { 0 };
	struct briefing briefing;
	struct files files;
	struct error err;

	if (!briefing_parse(&briefing, settings->raised, &err))
		return cli_usage(&err);
	if (!files_name(&files, settings->output, "", &err))
		return cli_fail(&err);
	return recorder_run(settings, &files, &briefing, &follower);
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
	return settings.raised ? run_raised(&settings) : session_run(&settings, argv);
}
