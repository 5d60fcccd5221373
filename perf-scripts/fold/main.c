#include "lib/base/output.h"
#include "lib/cli/message.h"
#include "lib/profile/reading.h"
#include "perf-scripts/fold/sink.h"

static const char help[] =
	"Usage: perfmap-fold [OPTION]... [FILE]...\n"
	"Print perf recordings as folded stacks, one line of `root;...;leaf WEIGHT` for each.\n"
	"\n"
	"  -i, --input FILE      a recording (default: perf.data), a folder of windows, or -\n"
	"  -o, --output FILE     write to FILE, not to standard output\n"
	"      --frames WHICH    all (the default), script (JS and Lua) or app (less dependencies)\n"
	"      --lines           give JS and Lua frames their running line, not their first\n"
	"      --names WHICH     the names at the root of each stack: thread (the default),\n"
	"                        process, both or none\n"
	"      --ids             add the thread's or process's id to those names\n"
	"      --tiers           keep a JIT's own names, one for each tier\n" QUERY_HELP
	"  -h, --help            show this help\n"
	"      --version         show the version\n"
	"\n"
	"Examples:\n"
	"  perfmap-record -p PID -- sleep 5 && perfmap-fold --frames script --lines\n"
	"  perfmap-record --off-cpu -p PID -- sleep 5 && perfmap-fold --weight off-cpu\n"
	"  perfmap-record -e syscalls:sys_enter_write -p PID -- sleep 5 && perfmap-fold --weight count\n"
	"  perf record -g -o - ./program | perfmap-fold -i -\n"
	"\n"
	"The same inside perf: perf script --dlfilter perfmap-fold.so [--dlarg weight=period]\n";

enum {
	OPTION_FRAMES = OPTION_FIRST_FREE,
	OPTION_LINES,
};

static const struct option options[] = {
	QUERY_OPTIONS,
	FOLD_OPTIONS,
	{ "output", required_argument, NULL, 'o' },
	{ "frames", required_argument, NULL, OPTION_FRAMES },
	{ "lines", no_argument, NULL, OPTION_LINES },
	{ 0 },
};

struct settings {
	const char *output;
	struct query query;
	struct fold_sink sink;
};

static void settings_deinit(struct settings *settings)
{
	query_deinit(&settings->query);
	fold_sink_deinit(&settings->sink);
}

static bool take_option(void *context, int key, const char *value, struct error *err)
{
	struct settings *settings = context;

	switch (key) {
	case 'o':
		settings->output = value;
		return true;
	case OPTION_FRAMES:
		return query_take_view(&settings->sink.view, value, err);
	case OPTION_LINES:
		settings->sink.lines = true;
		return true;
	default:
		return folded_take(&settings->sink.folded, &settings->query, key, value, err);
	}
}

static int fold(struct settings *settings)
{
	struct folded *folded = &settings->sink.folded;
	CLEANUP(output_deinit) struct output out = { 0 };
	CLEANUP(reading_deinit)
	struct reading reading = {
		.query = &settings->query,
		.sink = fold_sink(&settings->sink),
		.options = { .keep_tiers = folded->tiers, .lines = settings->sink.lines },
	};
	struct error err;
	int status;

	if (!query_open_output(&settings->query, settings->output, &out, &err))
		return cli_fail(&err);
	folded->events = &reading.events;
	status = reading_run(&reading);
	if (status != STATUS_FAILED &&
	    (!folded_write(folded, &settings->query, out.file, &err) || !output_commit(&out, &err)))
		return cli_fail(&err);
	return status;
}

int main(int argc, char **argv)
{
	static const struct cli_command command = { help, options, take_option };
	CLEANUP(settings_deinit) struct settings settings = { 0 };
	int status = cli_parse(&command, argc, argv, &settings);

	return status == CLI_RUN ? fold(&settings) : status;
}
