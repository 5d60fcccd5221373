#include "lib/base/file.h"
#include "lib/cli/message.h"
#include "lib/cli/options.h"
#include "perfmap-gen/memprof/output/convert.h"

static const char help[] =
	"usage: perfmap-memprof [--format FORMAT] [OPTION]... [FILE]\n"
	"Converts a memprof or sysprof stream of Tarantool's LuaJIT, of any version.\n"
	"Without FILE, or with -, it reads standard input.\n"
	"\n"
	"  -f, --format FORMAT   map        the stream's symbols as a perf map (the default)\n"
	"                        report     the report of Tarantool's own parsers\n"
	"                        folded     stacks for a flame graph\n"
	"                        perf-data  a recording for perf report, script and diff\n"
	"      --leak-only       only the memory that is still live at the end\n"
	"      --human-readable  a report's sizes in KiB, MiB and GiB\n"
	"                        (without --format, either of these two means a report)\n"
	"      --tiers           keep bytecode and each trace apart in folded and perf-data\n"
	"      --lua-only        leave sysprof's host stacks out\n"
	"      --maps FILE       the process's /proc/PID/maps, for better C names\n"
	"  -p, --pid PID         the same, from the process while it runs\n"
	"  -o, --output FILE     write there instead of standard output\n"
	"  -h, --help            show this help\n"
	"      --version         show the version\n"
	"\n"
	"Examples:\n"
	"  perfmap-memprof --format report --leak-only --human-readable memprof.bin\n"
	"  perfmap-memprof --format folded sysprof.bin | perfmap-flame > cpu.html\n"
	"  perfmap-memprof --format perf-data -o perf.data memprof.bin && perf report\n"
	"  perfmap-memprof memprof.bin | perfmap-resolve --map -\n"
	"\n"
	"Exit status: 0 done; 1 failed; 2 wrong usage; 3 done with the part of the stream\n"
	"that comes before a cut or damage.\n";

enum {
	KEY_LEAK_ONLY = CLI_LONG,
	KEY_HUMAN_READABLE,
	KEY_TIERS,
	KEY_LUA_ONLY,
	KEY_MAPS,
};

static const struct option options[] = {
	{ "format", required_argument, NULL, 'f' },
	{ "leak-only", no_argument, NULL, KEY_LEAK_ONLY },
	{ "human-readable", no_argument, NULL, KEY_HUMAN_READABLE },
	{ "tiers", no_argument, NULL, KEY_TIERS },
	{ "lua-only", no_argument, NULL, KEY_LUA_ONLY },
	{ "maps", required_argument, NULL, KEY_MAPS },
	{ "pid", required_argument, NULL, 'p' },
	{ "output", required_argument, NULL, 'o' },
	{ 0 },
};

/* In the order of enum format. */
static const char *const formats[] = { "map", "report", "folded", "perf-data", NULL };

struct settings {
	struct conversion conversion;
	int format; /* -1 until it is given */
	const char *input;
	const char *output;
	const char *maps;
	pid_t pid;
};

static bool check_settings(struct settings *settings, struct error *err)
{
	struct conversion *conversion = &settings->conversion;

	if (settings->format >= 0)
		conversion->format = settings->format;
	else if (conversion->leak_only || conversion->human_readable)
		conversion->format = FORMAT_REPORT;
	if (conversion->leak_only && conversion->format == FORMAT_MAP)
		return error_set(err, "--leak-only needs --format report, folded or perf-data");
	if (conversion->human_readable && conversion->format != FORMAT_REPORT)
		return error_set(err, "--human-readable needs --format report");
	if (settings->maps && settings->pid)
		return error_set(err, "give --maps or --pid, not both");
	if (settings->maps && file_is_standard(settings->maps) && file_is_standard(settings->input))
		return error_set(err, "the stream and --maps cannot both be standard input");
	if (!settings->input && isatty(STDIN_FILENO))
		return error_set(err, "name a stream, or pipe one in");
	return true;
}

static bool take(void *context, int key, const char *value, struct error *err)
{
	struct settings *settings = context;

	switch (key) {
	case 'f':
		return cli_choice(value, formats, &settings->format, err);
	case 'p':
		return cli_pid(value, &settings->pid, err);
	case 'o':
		settings->output = value;
		return true;
	case KEY_MAPS:
		settings->maps = value;
		return true;
	case KEY_LEAK_ONLY:
		settings->conversion.leak_only = true;
		return true;
	case KEY_HUMAN_READABLE:
		settings->conversion.human_readable = true;
		return true;
	case KEY_TIERS:
		settings->conversion.tiers = true;
		return true;
	case KEY_LUA_ONLY:
		settings->conversion.lua_only = true;
		return true;
	case CLI_OPERAND:
		if (settings->input)
			return error_set(err, "%s: give one stream at a time", value);
		settings->input = value;
		return true;
	default:
		return check_settings(settings, err);
	}
}

static bool open_output(const struct settings *settings, struct output *out, struct error *err)
{
	if (!output_spares_input(settings->output, settings->input, err) ||
	    (settings->maps && !output_spares_input(settings->output, settings->maps, err)) ||
	    !output_open(out, settings->output, 0666, err))
		return false;
	if (settings->conversion.format != FORMAT_PERF_DATA || !isatty(fileno(out->file)))
		return true;
	error_set(err, "a recording is binary, and %s is a terminal", out->name);
	return error_hint(err, "add -o perf.data");
}

static bool read_mappings(const struct settings *settings, struct libraries *libraries,
			  struct error *err)
{
	if (settings->maps)
		return libraries_from_file(libraries, settings->maps, err);
	return !settings->pid || libraries_from_process(libraries, settings->pid, err);
}

static bool check_body(const struct settings *settings, const struct profile *profile,
		       const struct input *in, struct error *err)
{
	return profile->body != BODY_SYSPROF || !settings->conversion.leak_only ||
	       error_set(err, "%s: --leak-only needs a memprof stream, and this is sysprof's",
			 in->name);
}

static int run(const struct settings *settings)
{
	CLEANUP(profile_free)
	struct profile *profile = conversion_new_profile(&settings->conversion);
	CLEANUP(input_close) struct input in = { 0 };
	CLEANUP(output_deinit) struct output out = { 0 };
	struct error err;

	if (!(profile || error_nomem(&err)) || !input_open(&in, settings->input, &err) ||
	    !read_mappings(settings, &profile->libraries, &err) ||
	    !open_output(settings, &out, &err) || !profile_read(profile, &in, &err) ||
	    !check_body(settings, profile, &in, &err) || !profile_finish(profile, &err) ||
	    !convert(profile, &settings->conversion, &out, &err) || !output_commit(&out, &err))
		return cli_fail(&err);
	if (settings->conversion.format != FORMAT_MAP && !profile->partial &&
	    !sites_count(&profile->sites))
		cli_warn("%s: the profiler recorded nothing between its start and its stop",
			 in.name);
	if (!profile->partial)
		return STATUS_DONE;
	cli_report(&profile->breach);
	return STATUS_PARTIAL;
}

int main(int argc, char **argv)
{
	static const struct cli_command command = { help, options, take };
	struct settings settings = { .format = -1 };
	int status = cli_parse(&command, argc, argv, &settings);

	return status == CLI_RUN ? run(&settings) : status;
}
