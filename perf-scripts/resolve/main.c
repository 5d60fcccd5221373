#include "lib/base/file.h"
#include "lib/cli/options.h"
#include "perf-scripts/resolve/rewrite.h"
#include "perf-scripts/resolve/summary.h"

#include <signal.h>
#include <sys/stat.h>

static const char help[] =
	"usage: perfmap-resolve [-i FILE] [-o FILE] [--map [PID=]FILE]... [--tiers]\n"
	"\n"
	"Rewrites a perf recording so that stock perf names its JavaScript, Lua and other JIT\n"
	"frames, each as it was at the time of its sample. Stack dumps become call chains.\n"
	"Journals, jitdumps and maps are found without options.\n"
	"\n"
	"  -i, --input FILE       the recording (default: perf.data; - is standard input)\n"
	"  -o, --output FILE      the result (- is standard output). By default it replaces\n"
	"                         the input, which is kept as FILE.raw\n"
	"      --map [PID=]FILE   also use this map, journal or jitdump, for one process or all\n"
	"      --tiers            keep each tier of a function apart, under the runtime's name\n"
	"      --no-source-maps   name JavaScript as it ran, not as it was written\n"
	"  -q, --quiet            print no summary\n"
	"  -h, --help             print this\n"
	"      --version          print the version\n"
	"\n"
	"Examples:\n"
	"  perfmap-inject 4211\n"
	"  perf record -k mono --call-graph dwarf -p 4211 -- sleep 10\n"
	"  perfmap-resolve && perf report\n"
	"\n"
	"  perfmap-memprof orders.bin | perfmap-resolve -i orders.data -o named.data --map -\n"
	"\n"
	"  perf record -k mono -g -o - -p 4211 -- sleep 10 | perfmap-resolve -i - -o - |\n"
	"      perf report -i -\n";

enum {
	OPTION_MAP = CLI_LONG,
	OPTION_TIERS,
	OPTION_NO_SOURCE_MAPS
};

static const struct option long_options[] = {
	{ "input", required_argument, NULL, 'i' },
	{ "output", required_argument, NULL, 'o' },
	{ "map", required_argument, NULL, OPTION_MAP },
	{ "tiers", no_argument, NULL, OPTION_TIERS },
	{ "no-source-maps", no_argument, NULL, OPTION_NO_SOURCE_MAPS },
	{ "quiet", no_argument, NULL, 'q' },
	{ 0 },
};

static bool take_map(struct options *options, const char *value, struct error *err)
{
	size_t digits = strspn(value, "0123456789");
	struct map_option map = { 0, value };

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

static bool deliver(const struct resolver *resolver, struct destination *destination,
		    struct error *err)
{
	if (destination->in_place && resolver->was_resolved) {
		if (!resolver->has_new_names)
			return true;
		/* The kept original is older than this input, and better. */
		free(destination->original);
		destination->original = NULL;
	}
	return destination_commit(destination, perf_reader_meta(resolver->reader), err);
}

static int run(const struct options *options)
{
	CLEANUP(destination_deinit) struct destination destination = { 0 };
	CLEANUP(resolver_deinit) struct resolver resolver = { 0 };
	struct error err;

	/* Each binary and each live process stays open. */
	file_raise_limit();
	outlive_first_interrupt(options);
	if (!destination_plan(&destination, options, &err) ||
	    !resolver_init(&resolver, options, destination.input_folder, &err) ||
	    !destination_open(&destination, &err))
		return cli_fail(&err);
	resolver.keeps_scripts = strcmp(destination.folder, destination.input_folder) == 0;
	if (!resolver_survey(&resolver, &err) ||
	    !rewrite_recording(&resolver, destination.fd, destination.output.name,
			       destination.folder, &err))
		return cli_fail(&err);
	progress_deinit(&resolver.progress);
	if (!deliver(&resolver, &destination, &err))
		return cli_fail(&err);
	if (!options->quiet)
		summary_print(&resolver, &destination);
	return resolver.partial ? STATUS_PARTIAL : STATUS_DONE;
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
