#include "inject/request.h"
#include "lib/base/clock.h"
#include "lib/cli/message.h"
#include "lib/cli/options.h"

#define DEFAULT_TIMEOUT (20 * NS_PER_SECOND)

static const char help[] =
	"Usage: perfmap-inject [--once|--stop|--status] [OPTION]... PID...\n"
	"       perfmap-inject --preload DIR [--lease SECONDS|--stop]\n"
	"Make a running Node.js write /tmp/perf-PID.map and /tmp/perf-PID.journal, so that perf\n"
	"can name its JavaScript. Returns when existing code is listed; logging then goes on.\n"
	"\n"
	"      --once               list existing code, then stop\n"
	"      --stop               stop logging; with --holder, end only that lease\n"
	"      --status             print \"PID on|off|full BYTES\"\n"
	"      --lease SECONDS      stop by itself after this long, unless renewed\n"
	"      --holder TOKEN       name the lease, so that it can be ended alone\n"
	"      --via ROUTE          ptrace (default), or inspector, on which Node prints\n"
	"      --timeout SECONDS    give up on a process after this long (20)\n"
	"      --max-size SIZE      stop when the logs are this large (256M; 64M in a tmpfs)\n"
	"      --fresh              start new logs and list again, also if it is logging\n"
	"      --list WHERE         auto (default), child or in-place: where the heap is walked\n"
	"      --no-deopt           never deoptimise, even if a running loop stays unnamed\n"
	"      --trust-seccomp      attach although the seccomp filter cannot be read\n"
	"      --preload DIR        fill DIR, and print what to add to NODE_OPTIONS so that\n"
	"                           every Node started with it writes DIR/journals/\n"
	"  -q, --quiet              leave out the note on success\n"
	"  -h, --help               show this help\n"
	"      --version            show the version\n"
	"\n"
	"Examples:\n"
	"  perfmap-inject 4211 && perf record -g -p 4211 -- sleep 10 && perf report\n"
	"  perfmap-inject --stop 4211\n"
	"  perfmap-inject --lease 600 4211 4212      two processes, for ten minutes\n"
	"  perfmap-inject --via inspector 4211       where ptrace is not allowed\n";

enum {
	OPTION_ONCE = CLI_LONG,
	OPTION_STOP,
	OPTION_STATUS,
	OPTION_LEASE,
	OPTION_HOLDER,
	OPTION_VIA,
	OPTION_TIMEOUT,
	OPTION_MAX_SIZE,
	OPTION_FRESH,
	OPTION_LIST,
	OPTION_NO_DEOPT,
	OPTION_TRUST_SECCOMP,
	OPTION_PRELOAD,
};

static const struct option options[] = {
	{ "once", no_argument, NULL, OPTION_ONCE },
	{ "stop", no_argument, NULL, OPTION_STOP },
	{ "status", no_argument, NULL, OPTION_STATUS },
	{ "lease", required_argument, NULL, OPTION_LEASE },
	{ "holder", required_argument, NULL, OPTION_HOLDER },
	{ "via", required_argument, NULL, OPTION_VIA },
	{ "timeout", required_argument, NULL, OPTION_TIMEOUT },
	{ "max-size", required_argument, NULL, OPTION_MAX_SIZE },
	{ "fresh", no_argument, NULL, OPTION_FRESH },
	{ "list", required_argument, NULL, OPTION_LIST },
	{ "no-deopt", no_argument, NULL, OPTION_NO_DEOPT },
	{ "trust-seccomp", no_argument, NULL, OPTION_TRUST_SECCOMP },
	{ "preload", required_argument, NULL, OPTION_PRELOAD },
	{ "quiet", no_argument, NULL, 'q' },
	{ 0 },
};

static bool take_action(struct request *request, enum action action, struct error *err)
{
	if (request->action != ACTION_ATTACH && request->action != action)
		return error_set(err, "give only one of --once, --stop and --status");
	request->action = action;
	return true;
}

static bool take_pid(struct request *request, const char *word, struct error *err)
{
	pid_t pid;

	if (!cli_pid(word, &pid, err))
		return false;
	vec_for_each(earlier, &request->pids)
		if (*earlier == pid)
			return true;
	return vec_push(&request->pids, pid) || error_nomem(err);
}

static bool take_route(struct request *request, const char *word, struct error *err)
{
	static const char *const routes[] = { "ptrace", "inspector", NULL };
	int index;

	if (!cli_choice(word, routes, &index, err))
		return false;
	request->route = (enum route)index;
	return true;
}

static bool take_listing(struct request *request, const char *word, struct error *err)
{
	static const char *const places[] = { "auto", "child", "in-place", NULL };
	int index;

	if (!cli_choice(word, places, &index, err))
		return false;
	request->listing = (enum listing_place)index;
	return true;
}

static bool take_size(struct request *request, const char *word, struct error *err)
{
	if (!cli_size(word, &request->size_limit, err))
		return false;
	if (request->size_limit < MIN_SIZE_LIMIT || request->size_limit > MAX_SIZE_LIMIT)
		return error_set(err, "%s is not between 4K and 4G", word);
	return true;
}

static bool check(const struct request *request, struct error *err)
{
	if (request->lease && request->action != ACTION_ATTACH)
		return error_set(err, "--lease does not go with --once, --stop or --status");
	if (request->holder && (request->action == ACTION_ONCE || request->action == ACTION_STATUS))
		return error_set(err, "--holder does not go with --once or --status");
	if (request->fresh && (request->preload || request->action == ACTION_STOP ||
			       request->action == ACTION_STATUS))
		return error_set(err, "--fresh does not go with --preload, --stop or --status");
	if (!request->preload)
		return request->pids.count || error_set(err, "give the PID of a Node.js process");
	if (request->pids.count || request->action == ACTION_ONCE ||
	    request->action == ACTION_STATUS)
		return error_set(err, "--preload does not go with a PID, --once or --status");
	return *request->preload || error_set(err, "--preload needs a folder");
}

static bool take(void *settings, int key, const char *value, struct error *err)
{
	struct request *request = settings;

	switch (key) {
	case OPTION_ONCE:
		return take_action(request, ACTION_ONCE, err);
	case OPTION_STOP:
		return take_action(request, ACTION_STOP, err);
	case OPTION_STATUS:
		return take_action(request, ACTION_STATUS, err);
	case OPTION_LEASE:
		return cli_seconds(value, &request->lease, err);
	case OPTION_TIMEOUT:
		return cli_seconds(value, &request->timeout, err);
	case OPTION_VIA:
		return take_route(request, value, err);
	case OPTION_LIST:
		return take_listing(request, value, err);
	case OPTION_MAX_SIZE:
		return take_size(request, value, err);
	case OPTION_HOLDER:
		request->holder = value;
		return true;
	case OPTION_PRELOAD:
		request->preload = value;
		return true;
	case OPTION_FRESH:
		return request->fresh = true;
	case OPTION_NO_DEOPT:
		return request->no_deopt = true;
	case OPTION_TRUST_SECCOMP:
		return request->trust_seccomp = true;
	case 'q':
		return request->quiet = true;
	case CLI_OPERAND:
		return take_pid(request, value, err);
	default:
		return check(request, err);
	}
}

/* One at a time: each may fork, and the inspector's port is often the same for all. */
static int serve_each(const struct request *request)
{
	size_t served = 0;
	struct error err;

	vec_for_each(pid, &request->pids) {
		if (serve_process(request, *pid, &err))
			served++;
		else
			cli_report(&err);
	}
	if (served == request->pids.count)
		return STATUS_DONE;
	if (!served)
		return STATUS_FAILED;
	cli_say("served only %zu of %zu processes", served, request->pids.count);
	return STATUS_PARTIAL;
}

static int run(const struct request *request)
{
	struct error err;
	int status;

	if (request->preload)
		status = serve_preload(request, &err) ? STATUS_DONE : cli_fail(&err);
	else
		status = serve_each(request);
	if (fflush(stdout) == 0 && !ferror(stdout))
		return status;
	error_errno(&err, "standard output");
	return cli_fail(&err);
}

int main(int argc, char **argv)
{
	static const struct cli_command command = { help, options, take };
	struct request request = { .timeout = DEFAULT_TIMEOUT };
	int status = cli_parse(&command, argc, argv, &request);

	if (status == CLI_RUN)
		status = run(&request);
	vec_deinit(&request.pids);
	return status;
}
