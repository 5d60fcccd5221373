#include "lib/cli/message.h"
#include "perf-scripts/export/formats.h"

static const char help[] =
	"Usage: perfmap-export --format FORMAT [OPTION]... [FILE]...\n"
	"Write perf recordings in another tool's format.\n"
	"\n"
	"  -f, --format FORMAT   pprof, for go tool pprof, Pyroscope and Parca; or cpuprofile,\n"
	"                        for Chrome's DevTools, VS Code and speedscope\n"
	"  -i, --input FILE      a recording (default: perf.data), a folder of windows, or -\n"
	"  -o, --output FILE     write to FILE, not to standard output\n"
	"      --frames WHICH    all (pprof's default), script (JS and Lua; cpuprofile's default)\n"
	"                        or app (less dependencies)\n" QUERY_HELP
	"  -h, --help            show this help\n"
	"      --version         show the version\n"
	"\n"
	"Examples:\n"
	"  perfmap-export --format pprof -o cpu.pb.gz && go tool pprof -top cpu.pb.gz\n"
	"  perfmap-export --format cpuprofile --tid 4211 -o main.cpuprofile\n";

enum {
	OPTION_FRAMES = QUERY_FIRST_FREE
};

enum {
	FORMAT_NONE = -1,
	FORMAT_PPROF,
	FORMAT_CPUPROFILE
};

static const char *const formats[] = { "pprof", "cpuprofile", NULL };

static const struct option options[] = {
	QUERY_OPTIONS,
	{ "format", required_argument, NULL, 'f' },
	{ "output", required_argument, NULL, 'o' },
	{ "frames", required_argument, NULL, OPTION_FRAMES },
	{ 0 },
};

struct settings {
	struct query query;
	const char *output;
	int format;
	enum view view;
	bool has_view;
};

static void settings_deinit(struct settings *settings)
{
	query_deinit(&settings->query);
}

static bool take_option(void *context, int key, const char *value, struct error *err)
{
	struct settings *settings = context;

	switch (key) {
	case 'f':
		return cli_choice(value, formats, &settings->format, err);
	case 'o':
		settings->output = value;
		return true;
	case OPTION_FRAMES:
		settings->has_view = true;
		return query_take_view(&settings->view, value, err);
	case CLI_END:
		if (settings->format == FORMAT_NONE)
			return error_set(err, "give --format pprof or --format cpuprofile");
		if (!settings->has_view && settings->format == FORMAT_CPUPROFILE)
			settings->view = VIEW_SCRIPT;
		break;
	}
	return query_take(&settings->query, key, value, err);
}

static bool open_output(const struct settings *settings, struct output *out, struct error *err)
{
	if (!query_open_output(&settings->query, settings->output, out, err))
		return false;
	if (settings->format != FORMAT_PPROF || !isatty(fileno(out->file)))
		return true;
	error_set(err, "pprof is binary, and is not written to a terminal");
	return error_hint(err, "name a file: -o cpu.pb.gz");
}

int main(int argc, char **argv)
{
	static const struct cli_command command = { help, options, take_option };
	CLEANUP(settings_deinit) struct settings settings = { .format = FORMAT_NONE };
	CLEANUP(profile_deinit) struct profile profile = { 0 };
	CLEANUP(output_deinit) struct output out = { 0 };
	int status = cli_parse(&command, argc, argv, &settings);
	struct error err;

	if (status != CLI_RUN)
		return status;
	if (!open_output(&settings, &out, &err))
		return cli_fail(&err);
	status = profile_read(&profile, &settings.query);
	if (status == STATUS_FAILED)
		return status;
	if (!(settings.format == FORMAT_PPROF ? pprof_write : cpuprofile_write)(
		    &profile, settings.view, out.file, &err) ||
	    !output_commit(&out, &err))
		return cli_fail(&err);
	return status;
}
