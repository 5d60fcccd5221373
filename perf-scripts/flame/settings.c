#include "perf-scripts/flame/settings.h"

#include "lib/base/file.h"
#include "perf-scripts/flame/recording.h"

static const char help[] =
	"Usage: perfmap-flame [OPTION]... -i RECORDING...\n"
	"       perfmap-flame [OPTION]... [FOLDED]\n"
	"Draw a flame graph: one HTML file that loads nothing. That of a recording also has\n"
	"a timeline with stalls, and lines. Without a file, read folded stacks from standard\n"
	"input.\n"
	"\n"
	"  -i, --input FILE      a recording, or a folder of windows; - is standard input\n"
	"  -o, --output FILE     write the page to FILE, not to standard output\n"
	"      --diff BEFORE     colour each frame by how it changed since BEFORE\n"
	"      --frames WHICH    the view in which it opens: all, script or app\n"
	"      --title TEXT      the page's heading\n"
	"  -h, --help            show this help\n"
	"      --version         show the version\n"
	"\n"
	"For recordings:\n"
	"      --source          put the text of the sampled lines into the page\n"
	"      --source-root DIR the same, with the files' paths starting at DIR\n" QUERY_HELP
	"\n"
	"For folded stacks:\n"
	"      --unit WORD       what the counts are: ns, us, ms, s, bytes or any other word\n"
	"                        (default: what the input says, else samples)\n"
	"      --counts 1|2      how many counts end a line; difffolded.pl writes two\n"
	"                        (default: told from the first lines)\n"
	"\n"
	"Examples:\n"
	"  perfmap-record -p PID -- sleep 5 && perfmap-flame -i perf.data -o cpu.html\n"
	"  perfmap-flame -i windows --time 03:10,03:12 --source -o night.html\n"
	"  perfmap-flame -i new.data --diff old.data -o change.html\n"
	"  perfmap-fold --weight off-cpu | perfmap-flame -o waiting.html\n"
	"\n"
	"In the page, ? lists the keys.\n";

enum {
	OPTION_DIFF = QUERY_FIRST_FREE,
	OPTION_FRAMES,
	OPTION_TITLE,
	OPTION_SOURCE,
	OPTION_SOURCE_ROOT,
	OPTION_UNIT,
	OPTION_COUNTS
};

static const struct option options[] = {
	{ "output", required_argument, NULL, 'o' },
	{ "diff", required_argument, NULL, OPTION_DIFF },
	{ "frames", required_argument, NULL, OPTION_FRAMES },
	{ "title", required_argument, NULL, OPTION_TITLE },
	{ "source", no_argument, NULL, OPTION_SOURCE },
	{ "source-root", required_argument, NULL, OPTION_SOURCE_ROOT },
	{ "unit", required_argument, NULL, OPTION_UNIT },
	{ "counts", required_argument, NULL, OPTION_COUNTS },
	QUERY_OPTIONS,
	{ 0 },
};

static bool is_regular(const char *path)
{
	struct stat info;

	return !file_is_standard(path) && stat(path, &info) == 0 && S_ISREG(info.st_mode);
}

/* A file says what it is. What comes through a pipe is a recording if -i named it. */
static bool holds_recording(const struct settings *settings, const char *path)
{
	return recording_is_at(path) || (settings->has_input_option && !is_regular(path));
}

static bool check_recordings(struct settings *settings, struct error *err)
{
	if (settings->counts != NOT_GIVEN)
		return error_set(err, "--counts is for folded stacks, and this is a recording");
	if (settings->before && is_regular(settings->before) && !recording_is_at(settings->before))
		return error_set(err, "%s is no recording: compare two recordings, or fold both",
				 settings->before);
	if (settings->before && settings->with_source)
		return error_set(err, "a comparison has no lines, so it can show no source");
	return query_take(&settings->query, CLI_END, NULL, err);
}

static bool check_folded(struct settings *settings, struct error *err)
{
	const char *before = settings->before;

	if (settings->query.inputs.count > 1)
		return error_set(err,
				 "one file of folded stacks only: join several with cat, "
				 "or use --diff");
	if (settings->has_recording_option || settings->with_source)
		return error_set(err,
				 "folded stacks have no times, threads, events or lines: "
				 "name the recording with -i");
	if (before && is_regular(before) && recording_is_at(before))
		return error_set(err, "%s is a recording: compare two recordings, or fold both",
				 before);
	if (before && settings->counts == COUNTS_TWO)
		return error_set(err, "--diff and --counts 2 each give the earlier profile");
	return true;
}

static bool check(struct settings *settings, struct error *err)
{
	const char *input;

	if (!settings->query.inputs.count && isatty(STDIN_FILENO))
		return error_set(err, "name a recording with -i, or a file of folded stacks");
	if (!settings->query.inputs.count && !query_take(&settings->query, CLI_OPERAND, "-", err))
		return false;
	input = settings->query.inputs.items[0];
	if (settings->before && file_is_standard(settings->before) && file_is_standard(input))
		return error_set(err, "only one of the two profiles can come from standard input");
	if (!settings->output && isatty(STDOUT_FILENO))
		return error_set(err, "the page is for a browser: save it with -o FILE.html");
	settings->from_recording = holds_recording(settings, input);
	return settings->from_recording ? check_recordings(settings, err)
					: check_folded(settings, err);
}

static bool take_option(void *context, int key, const char *value, struct error *err)
{
	static const char *const counts[] = { [COUNTS_ONE] = "1", [COUNTS_TWO] = "2", NULL };
	struct settings *settings = context;

	switch (key) {
	case 'o':
		settings->output = value;
		return true;
	case OPTION_DIFF:
		settings->before = value;
		return true;
	case OPTION_FRAMES:
		return cli_choice(value, view_names, &settings->view, err);
	case OPTION_TITLE:
		settings->title = value;
		return true;
	case OPTION_SOURCE_ROOT:
		settings->source_root = value;
		settings->with_source = true;
		return true;
	case OPTION_SOURCE:
		settings->with_source = true;
		return true;
	case OPTION_UNIT:
		settings->unit = value;
		return *value || error_set(err, "--unit needs a word");
	case OPTION_COUNTS:
		return cli_choice(value, counts, &settings->counts, err);
	case CLI_END:
		return check(settings, err);
	default:
		settings->has_input_option |= key == 'i';
		settings->has_recording_option |= key != 'i' && key != CLI_OPERAND;
		return query_take(&settings->query, key, value, err);
	}
}

int settings_parse(struct settings *settings, int argc, char **argv)
{
	static const struct cli_command command = { help, options, take_option };

	*settings = (struct settings){ .title = "", .counts = NOT_GIVEN, .view = NOT_GIVEN };
	return cli_parse(&command, argc, argv, settings);
}

void settings_deinit(struct settings *settings)
{
	query_deinit(&settings->query);
}
