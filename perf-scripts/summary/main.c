#include "lib/cli/message.h"
#include "perf-scripts/summary/summary.h"

#define DEFAULT_ROWS 10

static const char help[] =
	"Usage: perfmap-summary [OPTION]... [FILE]...\n"
	"Say on one screen where the time of a recording went, and what stalled an event loop.\n"
	"\n"
	"  -i, --input FILE      a recording (default: perf.data), a folder of windows, or -\n"
	"  -o, --output FILE     write to FILE, not to standard output\n"
	"      --frames WHICH    rank script (JS and Lua; the default), app (less dependencies)\n"
	"                        or all frames\n"
	"  -n, --rows N          the length of the lists (default: 10; in JSON, all)\n"
	"      --short           only a few lines\n"
	"      --json            for scripts\n" QUERY_HELP
	"  -h, --help            show this help\n"
	"      --version         show the version\n"
	"\n"
	"Examples:\n"
	"  perfmap-record -p PID -- sleep 10 && perfmap-summary\n"
	"  perfmap-summary --frames app --json | jq '.functions[0]'\n"
	"  perfmap-summary -i /var/lib/perfmap/shop --time 03:10,03:12\n";

enum {
	OPTION_FRAMES = QUERY_FIRST_FREE,
	OPTION_SHORT,
	OPTION_JSON,
};

static const struct option options[] = {
	QUERY_OPTIONS,
	{ "output", required_argument, NULL, 'o' },
	{ "frames", required_argument, NULL, OPTION_FRAMES },
	{ "rows", required_argument, NULL, 'n' },
	{ "short", no_argument, NULL, OPTION_SHORT },
	{ "json", no_argument, NULL, OPTION_JSON },
	{ 0 },
};

struct settings {
	struct query query;
	const char *output;
	enum view view;
	uint64_t rows; /* 0 if it was not given */
	bool is_short, json;
};

static void settings_deinit(struct settings *settings)
{
	query_deinit(&settings->query);
}

static bool take_option(void *context, int key, const char *value, struct error *err)
{
	struct settings *settings = context;

	switch (key) {
	case 'o':
		settings->output = value;
		return true;
	case 'n':
		return (span_to_u64(span_of(value), &settings->rows) && settings->rows &&
			settings->rows <= UINT32_MAX) ||
		       error_set(err, "'%s' is not a number of rows", value);
	case OPTION_FRAMES:
		return query_take_view(&settings->view, value, err);
	case OPTION_SHORT:
	case OPTION_JSON:
		*(key == OPTION_JSON ? &settings->json : &settings->is_short) = true;
		return !settings->is_short || !settings->json ||
		       error_set(err, "give either --short or --json");
	default:
		return query_take(&settings->query, key, value, err);
	}
}

static bool print(const struct settings *settings, struct summary *summary, FILE *out,
		  struct error *err)
{
	CLEANUP(text_deinit) struct text text = { 0 };

	if (!summary_make(summary, settings->view))
		return error_nomem(err);
	if (settings->json)
		return summary_write_json(out, summary, settings->rows ? settings->rows : SIZE_MAX,
					  err);
	summary_add_text(&text, summary, settings->rows ? settings->rows : DEFAULT_ROWS,
			 settings->is_short);
	fputs(text_string(&text), out);
	return !text.failed || error_nomem(err);
}

int main(int argc, char **argv)
{
	static const struct cli_command command = { help, options, take_option };
	CLEANUP(settings_deinit) struct settings settings = { .view = VIEW_SCRIPT };
	CLEANUP(summary_deinit) struct summary summary = { 0 };
	CLEANUP(output_deinit) struct output out = { 0 };
	int status = cli_parse(&command, argc, argv, &settings);
	struct error err;

	if (status != CLI_RUN)
		return status;
	if (!query_open_output(&settings.query, settings.output, &out, &err))
		return cli_fail(&err);
	status = profile_read(&summary.profile, &settings.query);
	if (status != STATUS_FAILED &&
	    (!print(&settings, &summary, out.file, &err) || !output_commit(&out, &err)))
		return cli_fail(&err);
	return status;
}
