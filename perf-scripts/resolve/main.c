#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/cli/options.h"
#include "perf-scripts/resolve/output/prune.h"
#include "perf-scripts/resolve/summary.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>

static const char help[] =
	"usage: perfmap-resolve [-i FILE] [-o FILE] [--frames VIEW] [--map [PID=]FILE]...\n"
	"\n"
	"Rewrites a perf recording so that stock perf names its JavaScript, Lua and other JIT\n"
	"frames, each as it was at the time of its sample. Stack dumps become call chains.\n"
	"Journals, jitdumps and maps are found without options.\n"
	"\n"
	"  -i, --input FILE       the recording (default: perf.data; - is standard input)\n"
	"  -o, --output FILE      the result (- is standard output). By default it replaces\n"
	"                         the input, which is kept as FILE.raw\n"
	"      --frames VIEW      all (default); script: only JS and Lua frames, which get the time\n"
	"                         of the native code that they call; app: no dependencies either\n"
	"      --time FROM,TO     keep only the samples from FROM and before TO, in perf's seconds\n"
	"      --map [PID=]FILE   also use this map, journal or jitdump, for one process or all\n"
	"      --tiers            keep each tier of a function apart, under the runtime's name\n"
	"      --no-source-maps   name JavaScript as it ran, not as it was written\n"
	"      --no-buildid-cache  add nothing to perf's cache in ~/.debug\n"
	"  -q, --quiet            print no summary\n"
	"  -h, --help             print this\n"
	"      --version          print the version\n"
	"\n"
	"Examples:\n"
	"  perfmap-inject 4211\n"
	"  perf record -k mono --call-graph dwarf -p 4211 -- sleep 10\n"
	"  perfmap-resolve && perf report\n"
	"\n"
	"  perfmap-resolve --frames script -o script.data && perf report -i script.data\n"
	"\n"
	"  perfmap-memprof orders.bin | perfmap-resolve -i orders.data -o named.data --map -\n"
	"\n"
	"  perf record -k mono -g -o - -p 4211 -- sleep 10 | perfmap-resolve -i - -o - |\n"
	"      perf report -i -\n";

enum {
	OPTION_MAP = CLI_LONG,
	OPTION_FRAMES,
	OPTION_TIME,
	OPTION_NO_CACHE,
	OPTION_TIERS,
	OPTION_NO_SOURCE_MAPS
};

static const struct option long_options[] = {
	{ "input", required_argument, NULL, 'i' },
	{ "output", required_argument, NULL, 'o' },
	{ "map", required_argument, NULL, OPTION_MAP },
	{ "frames", required_argument, NULL, OPTION_FRAMES },
	{ "time", required_argument, NULL, OPTION_TIME },
	{ "no-buildid-cache", no_argument, NULL, OPTION_NO_CACHE },
	{ "tiers", no_argument, NULL, OPTION_TIERS },
	{ "no-source-maps", no_argument, NULL, OPTION_NO_SOURCE_MAPS },
	{ "quiet", no_argument, NULL, 'q' },
	{ 0 },
};

static bool take_map(struct options *options, const char *value, struct error *err)
{
	size_t digits = strspn(value, "0123456789");
	struct given_source map = { 0, value };

	if (digits && value[digits] == '=') {
		AUTO_FREE char *pid = strndup(value, digits);

		if (!pid)
			return error_nomem(err);
		if (!cli_pid(pid, &map.pid, err))
			return false;
		map.path += digits + 1;
	}
	if (!*map.path)
		return error_set(err, "--map needs a file");
	return vec_push(&options->maps, map) || error_nomem(err);
}

/* Seconds with at most nine decimals, read exactly: a double cannot tell nanoseconds apart. */
static bool parse_time(struct span text, uint64_t *time)
{
	struct span seconds = span_cut(&text, '.');
	uint64_t fraction = 0;

	if (!seconds.size && !text.size)
		return true;
	if (!span_to_u64(seconds, time) || *time >= UINT64_MAX / NS_PER_SECOND || text.size > 9 ||
	    (text.size && !span_to_u64(text, &fraction)))
		return false;
	for (size_t digits = text.size; digits < 9; digits++)
		fraction *= 10;
	*time = *time * NS_PER_SECOND + fraction;
	return true;
}

static bool take_times(struct options *options, const char *value, struct error *err)
{
	struct span until = span_of(value), from = span_cut(&until, ',');

	options->from = options->until = 0;
	if (strchr(value, ',') && parse_time(from, &options->from) &&
	    parse_time(until, &options->until) && (!until.size || options->from < options->until))
		return true;
	error_set(err, "not a range of times: %s", value);
	return error_hint(
		err, "give two times as perf script prints them, or one: 4211.5,4213 or 4211.5,");
}

static bool check_options(const struct options *options, struct error *err)
{
	size_t from_stdin = strcmp(options->input, "-") == 0;

	vec_for_each(map, &options->maps)
		from_stdin += strcmp(map->path, "-") == 0;
	if (!*options->input || (options->output && !*options->output))
		return error_set(err, "a file's name cannot be empty");
	return from_stdin <= 1 || error_set(err, "only one input can be standard input");
}

static bool take_option(void *settings, int key, const char *value, struct error *err)
{
	struct options *options = settings;
	int view;

	switch (key) {
	case 'i':
		options->input = value;
		return true;
	case 'o':
		options->output = value;
		return true;
	case 'q':
		options->quiet = true;
		return true;
	case OPTION_MAP:
		return take_map(options, value, err);
	case OPTION_FRAMES:
		if (!cli_choice(value, view_names, &view, err))
			return false;
		options->view = (enum view)view;
		return true;
	case OPTION_TIME:
		return take_times(options, value, err);
	case OPTION_NO_CACHE:
		options->no_cache = true;
		return true;
	case OPTION_TIERS:
		options->keep_tiers = true;
		return true;
	case OPTION_NO_SOURCE_MAPS:
		options->no_source_maps = true;
		return true;
	case CLI_OPERAND:
		error_set(err, "unexpected argument: %s", value);
		return error_hint(err, "name the recording with: -i %s", value);
	default:
		return check_options(options, err);
	}
}

static void do_nothing(int signal)
{
	(void)signal;
}

/* In `perf record -o - | perfmap-resolve -i -`, the first Ctrl-C is meant for perf. */
static void outlive_first_interrupt(const struct options *options)
{
	struct sigaction once = { .sa_handler = do_nothing, .sa_flags = SA_RESETHAND | SA_RESTART };
	struct stat input;

	if (strcmp(options->input, "-") == 0 && fstat(STDIN_FILENO, &input) == 0 &&
	    S_ISFIFO(input.st_mode))
		sigaction(SIGINT, &once, NULL);
}

/* The input is mapped. The output has no name yet, so there is nothing to undo. */
static void report_lost_input(int signal)
{
	static const char text[] =
		"perfmap-resolve: the recording was truncated, or became unreadable, while it was read\n";

	(void)signal;
	(void)!write(STDERR_FILENO, text, sizeof(text) - 1);
	_exit(STATUS_FAILED);
}

static bool rewrite(struct resolve_input *input, const struct destination *destination,
		    struct rewrite_totals *totals, struct error *err)
{
	/* Root may be resolving for someone else, whose folder must stay theirs. */
	AUTO_CLOSE int recording =
		destination->shares_folder ? open(input->options->input, O_PATH | O_CLOEXEC) : -1;
	const struct rewrite_to to = { destination->fd, destination->output.name,
				       destination->folder_of,
				       recording >= 0 ? recording : destination->fd };

	return rewrite_recording(input, &to, totals, err);
}

static bool deliver(const struct resolve_input *input, struct destination *destination,
		    struct error *err)
{
	const struct options *options = input->options;

	if (destination->in_place && symbolizer_survey(input->symbolizer)->was_resolved) {
		if (resolve_input_is_final(input))
			return true;
		destination_spare_older(destination, options->view != VIEW_ALL || options->from ||
							     options->until);
	}
	return destination_commit(destination, perf_reader_meta(input->reader), err);
}

static int run(const struct options *options)
{
	CLEANUP(destination_deinit) struct destination destination = { 0 };
	CLEANUP(resolve_input_close) struct resolve_input input = { 0 };
	struct rewrite_totals totals;
	struct error err;

	/* Each binary and each live process stays open. */
	file_raise_limit();
	outlive_first_interrupt(options);
	sigaction(SIGBUS, &(struct sigaction){ .sa_handler = report_lost_input }, NULL);
	if (!destination_plan(&destination, options, &err) ||
	    !resolve_input_open(&input, options, destination.input_folder_of,
				destination.shares_folder, &err) ||
	    !destination_open(&destination, &err) || !resolve_input_survey(&input, &err) ||
	    !rewrite(&input, &destination, &totals, &err))
		return cli_fail(&err);
	progress_deinit(&input.progress);
	if (!deliver(&input, &destination, &err))
		return cli_fail(&err);
	if (totals.has_cached_files && !destination.is_stream)
		prune_symbol_files(destination.path);
	if (!options->quiet)
		summary_print(&input, &totals, &destination);
	if (input.is_cut || totals.damaged_samples || symbolizer_survey(input.symbolizer)->partial)
		return STATUS_PARTIAL;
	return STATUS_DONE;
}

int main(int argc, char **argv)
{
	static const struct cli_command command = { help, long_options, take_option };
	struct options options = { .input = "perf.data" };
	int status = cli_parse(&command, argc, argv, &options);

	if (status == CLI_RUN)
		status = run(&options);
	vec_deinit(&options.maps);
	return status;
}
