#include "lib/base/output.h"
#include "lib/cli/message.h"
#include "lib/cli/options.h"
#include "perf-scripts/merge/install.h"

static const char help[] =
	"usage: perfmap-merge [--tiers] [--pid PID | -o FILE] [MAP...]\n"
	"\n"
	"Makes one sorted, overlap-free, demangled map that perf reads whole. A later entry\n"
	"evicts every earlier one that it touches. Without a MAP, reads standard input.\n"
	"\n"
	"  -o, --output FILE  write there, not to standard output\n"
	"  -p, --pid PID      add to the map that perf reads for this process\n"
	"      --tiers        keep each tier's own name (JS:~total, JS:*total)\n"
	"  -h, --help         show this text\n"
	"      --version      show the version\n"
	"\n"
	"examples:\n"
	"  perfmap-merge --pid 4211                          tidy the map that Node is writing\n"
	"  perfmap-luajit 5120 | perfmap-merge --pid 5120    name LuaJIT's traces in perf top\n"
	"  perfmap-merge -o all.map old.map new.map\n";

enum {
	OPTION_TIERS = CLI_LONG
};

static const struct option options[] = {
	{ "output", required_argument, NULL, 'o' },
	{ "pid", required_argument, NULL, 'p' },
	{ "tiers", no_argument, NULL, OPTION_TIERS },
	{ 0 },
};

struct settings {
	VEC(const char *) maps;
	const char *output;
	pid_t pid;
	bool keep_tiers;
};

static void settings_deinit(struct settings *settings)
{
	vec_deinit(&settings->maps);
}

static bool take_option(void *context, int key, const char *value, struct error *err)
{
	struct settings *settings = context;

	switch (key) {
	case 'o':
		settings->output = value;
		return true;
	case 'p':
		return cli_pid(value, &settings->pid, err);
	case OPTION_TIERS:
		settings->keep_tiers = true;
		return true;
	case CLI_OPERAND:
		return vec_push(&settings->maps, value) || error_nomem(err);
	default:
		return !settings->pid || !settings->output ||
		       error_set(err, "--pid and -o each say where the map goes: give only one");
	}
}

struct inputs {
	struct input *items;
	size_t count;
	size_t capacity;
};

static void inputs_deinit(struct inputs *inputs)
{
	vec_for_each(in, inputs)
		input_close(in);
	vec_deinit(inputs);
}

static bool take_in(struct inputs *inputs, const char *path, struct error *err)
{
	struct input *in;

	if (!vec_push(inputs, (struct input){ 0 }))
		return error_nomem(err);
	in = &inputs->items[inputs->count - 1];
	return input_open(in, path, err) && (in->size || input_fill(in, SIZE_MAX, err));
}

/* Pipes are drained first: the process may begin to write its map while we wait for one. */
static bool merge_into_process(const struct settings *settings, struct merger *merger,
			       struct error *err)
{
	CLEANUP(installed_map_close) struct installed_map installed = { 0 };
	CLEANUP(inputs_deinit) struct inputs inputs = { 0 };
	/* With no MAP, the job may be only to tidy what is there. */
	bool optional = !settings->maps.count;

	if (optional && !isatty(STDIN_FILENO) && !take_in(&inputs, NULL, err))
		return false;
	vec_for_each(path, &settings->maps)
		if (!take_in(&inputs, *path, err))
			return false;
	if (!installed_map_open(&installed, settings->pid, merger, err))
		return false;
	vec_for_each(in, &inputs)
		if (!installed_map_is(&installed, in->fd) &&
		    !merger_read(merger, in, optional, err))
			return false;
	if (merger->entries.all.count)
		return merger_seal(merger, err) && installed_map_update(&installed, merger, err);
	error_set(err, "%s has no entry, and no other map was given", installed.place.shown);
	return error_hint(err, "for Node, first run: perfmap-inject %d", settings->pid);
}

static bool read_map(struct merger *merger, const char *path, struct error *err)
{
	CLEANUP(input_close) struct input in = { 0 };

	return input_open(&in, path, err) && merger_read(merger, &in, false, err);
}

static bool merge_into_output(const struct settings *settings, struct merger *merger,
			      struct error *err)
{
	CLEANUP(text_deinit) struct text lines = { 0 };

	if (!settings->maps.count && !read_map(merger, NULL, err))
		return false;
	vec_for_each(path, &settings->maps)
		if (!read_map(merger, *path, err))
			return false;
	if (!merger_seal(merger, err))
		return false;
	merger_add_lines(merger, &lines);
	return output_save(settings->output, &lines, err);
}

int main(int argc, char **argv)
{
	static const struct cli_command command = { help, options, take_option };
	CLEANUP(merger_deinit) struct merger merger = { 0 };
	CLEANUP(settings_deinit) struct settings settings = { 0 };
	int status = cli_parse(&command, argc, argv, &settings);
	struct error err;

	if (status != CLI_RUN)
		return status;
	merger_init(&merger, settings.keep_tiers);
	if (!(settings.pid ? merge_into_process(&settings, &merger, &err)
			   : merge_into_output(&settings, &merger, &err)))
		return cli_fail(&err);
	return merger.partial ? STATUS_PARTIAL : STATUS_DONE;
}
