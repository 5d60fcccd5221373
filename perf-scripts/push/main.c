#include "lib/base/clock.h"
#include "lib/cli/message.h"
#include "lib/cli/options.h"
#include "perf-scripts/push/labels.h"
#include "perf-scripts/push/server.h"
#include "perf-scripts/push/spool.h"

static const char help[] =
	"Usage: perfmap-push --url URL --name NAME [OPTION]... FILE...\n"
	"Send pprof files to Pyroscope. What cannot be sent now goes out with the next run.\n"
	"\n"
	"      --url URL          the server, as in http://localhost:4040\n"
	"      --name NAME        the service's name\n"
	"  -l, --label KEY=VALUE  a label, beside host, container and pod; it may be repeated\n"
	"      --tenant ID        the X-Scope-OrgID of a server with several tenants\n"
	"      --basic-file FILE  read USER:PASSWORD from FILE (default: $PERFMAP_PUSH_BASIC)\n"
	"      --token-file FILE  read a bearer token from FILE (default: $PERFMAP_PUSH_TOKEN)\n"
	"      --ca-file FILE     also trust these certificate authorities\n"
	"      --timeout SECONDS  for each request (default: 10)\n"
	"      --retries N        after a failure that may pass (default: 3)\n"
	"      --spool DIR        where unsent files wait (default: ~/.local/state/perfmap-push)\n"
	"      --spool-size SIZE  beyond this the oldest are dropped (default: 64M)\n"
	"  -h, --help             show this help\n"
	"      --version          show the version\n"
	"\n"
	"Examples:\n"
	"  perfmap-push --url http://localhost:4040 --name shop --label env=prod cpu.pb.gz\n"
	"  perfmap-record --every 60 --keep 60 -p PID -o windows --exec \\\n"
	"    'perfmap-export --format pprof -i \"$1\" | perfmap-push --url \"$URL\" --name shop -'\n";

enum {
	OPTION_URL = CLI_LONG,
	OPTION_NAME,
	OPTION_TENANT,
	OPTION_BASIC_FILE,
	OPTION_TOKEN_FILE,
	OPTION_CA_FILE,
	OPTION_TIMEOUT,
	OPTION_RETRIES,
	OPTION_SPOOL,
	OPTION_SPOOL_SIZE,
};

static const struct option options[] = {
	{ "url", required_argument, NULL, OPTION_URL },
	{ "name", required_argument, NULL, OPTION_NAME },
	{ "label", required_argument, NULL, 'l' },
	{ "tenant", required_argument, NULL, OPTION_TENANT },
	{ "basic-file", required_argument, NULL, OPTION_BASIC_FILE },
	{ "token-file", required_argument, NULL, OPTION_TOKEN_FILE },
	{ "ca-file", required_argument, NULL, OPTION_CA_FILE },
	{ "timeout", required_argument, NULL, OPTION_TIMEOUT },
	{ "retries", required_argument, NULL, OPTION_RETRIES },
	{ "spool", required_argument, NULL, OPTION_SPOOL },
	{ "spool-size", required_argument, NULL, OPTION_SPOOL_SIZE },
	{ 0 },
};

struct settings {
	struct server_options server;
	const char *name;
	struct text labels;
	const char *spool;
	uint64_t spool_size;
	VEC(const char *) files;
};

struct push {
	struct server server;
	struct spool spool;
	bool has_spool;
	struct error spool_failure;
	size_t delivered, lost;
	bool deferred; /* the server has failed, and is not asked again in this run */
};

static void settings_deinit(struct settings *settings)
{
	text_deinit(&settings->labels);
	vec_deinit(&settings->files);
}

static void push_deinit(struct push *push)
{
	spool_deinit(&push->spool);
	server_deinit(&push->server);
}

static bool take_option(void *context, int key, const char *value, struct error *err)
{
	struct settings *settings = context;
	struct server_options *server = &settings->server;

	switch (key) {
	case OPTION_URL:
		server->url = value;
		return server_check_url(value, err);
	case OPTION_NAME:
		settings->name = value;
		return labels_check_name(value, err);
	case 'l':
		return labels_add(&settings->labels, value, err);
	case OPTION_TENANT:
		server->tenant = value;
		return server_check_tenant(value, err);
	case OPTION_BASIC_FILE:
		server->basic_file = value;
		return true;
	case OPTION_TOKEN_FILE:
		server->token_file = value;
		return true;
	case OPTION_CA_FILE:
		server->ca_file = value;
		return true;
	case OPTION_TIMEOUT:
		return cli_seconds(value, &server->timeout, err);
	case OPTION_RETRIES:
		return span_to_u64(span_of(value), &server->retries) ||
		       error_set(err, "'%s' is not a number", value);
	case OPTION_SPOOL:
		settings->spool = value;
		return true;
	case OPTION_SPOOL_SIZE:
		return cli_size(value, &settings->spool_size, err);
	case CLI_OPERAND:
		return vec_push(&settings->files, value) || error_nomem(err);
	default:
		return (server->url && settings->name && settings->files.count) ||
		       error_set(err, "give --url, --name and at least one file");
	}
}

/* Says whether the upload is done with, by being delivered or rejected for good. */
static bool deliver(struct push *push, const struct text *upload)
{
	struct error err;
	enum delivery result =
		push->deferred ? DEFERRED : server_send(&push->server, text_span(upload), &err);

	if (result != DELIVERED && !push->deferred)
		cli_report(&err);
	push->delivered += result == DELIVERED;
	push->lost += result == REJECTED;
	push->deferred = result == DEFERRED;
	return !push->deferred;
}

/* A full or read-only disk is no reason not to send, so then the file goes out at once. */
static void take_file(struct push *push, const struct settings *settings, const char *path)
{
	CLEANUP(upload_deinit) struct upload upload = { 0 };
	struct error err;

	if (!upload_make(&upload, path, settings->name, &settings->labels, &err)) {
		cli_report(&err);
		push->lost++;
	} else if (!(push->has_spool && spool_add(&push->spool, &upload, &push->spool_failure)) &&
		   !deliver(push, &upload.bytes)) {
		cli_say("%s cannot be kept for later: %s", path, push->spool_failure.text);
		push->lost++;
	}
}

static bool drain(struct push *push, uint64_t spool_size, struct error *err)
{
	CLEANUP(text_deinit) struct text upload = { 0 };
	size_t left = 0, dropped;

	if (!spool_list(&push->spool, err))
		return false;
	vec_for_each(name, &push->spool.waiting) {
		if (!push->deferred && !spool_read(&push->spool, name, &upload, err))
			return false;
		if (deliver(push, &upload))
			spool_remove(&push->spool, name);
		else
			left++;
	}
	dropped = spool_trim(&push->spool, spool_size);
	if (dropped)
		cli_warn("the spool is full, so its oldest profiles are dropped: %zu", dropped);
	if (left > dropped)
		cli_say("kept for the next run, in %s: %zu", push->spool.path.data, left - dropped);
	return true;
}

int main(int argc, char **argv)
{
	static const struct cli_command command = { help, options, take_option };
	CLEANUP(settings_deinit)
	struct settings settings = {
		.server = { .timeout = 10 * NS_PER_SECOND, .retries = 3 },
		.spool_size = 64 * MIB,
	};
	CLEANUP(push_deinit) struct push push = { 0 };
	int status = cli_parse(&command, argc, argv, &settings);
	struct error err;

	if (status != CLI_RUN)
		return status;
	if (!server_init(&push.server, &settings.server, &err))
		return cli_fail(&err);
	push.has_spool = spool_open(&push.spool, settings.spool, push.server.url.data,
				    settings.server.tenant, &push.spool_failure);
	vec_for_each(path, &settings.files)
		take_file(&push, &settings, *path);
	if (push.has_spool && !drain(&push, settings.spool_size, &err))
		return cli_fail(&err);
	if (!push.lost && !push.deferred)
		return STATUS_DONE;
	return push.delivered ? STATUS_PARTIAL : STATUS_FAILED;
}
