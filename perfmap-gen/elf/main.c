#include "lib/base/output.h"
#include "lib/cli/message.h"
#include "lib/cli/options.h"
#include "perfmap-gen/elf/listing.h"

static const char help[] =
	"usage: perfmap-elf [-o FILE] (--pid PID | [--base ADDR] FILE)\n"
	"\n"
	"Prints the function symbols of an ELF file, or of all that a process maps, as a perf map,\n"
	"demangled.\n"
	"\n"
	"  -o, --output FILE  write there, not to standard output\n"
	"  -p, --pid PID      list this process's program and libraries, where they are loaded\n"
	"      --base ADDR    the hex address at which FILE's first byte is loaded\n"
	"  -h, --help         show this text\n"
	"      --version      show the version\n"
	"\n"
	"examples:\n"
	"  perfmap-elf -o native.map --pid 4211      keep the names for when the files are gone\n"
	"  perfmap-elf --base 7f3a52c00000 libshop.so | perfmap-resolve --map -\n";

enum {
	OPTION_BASE = CLI_LONG
};

static const struct option options[] = {
	{ "output", required_argument, NULL, 'o' },
	{ "pid", required_argument, NULL, 'p' },
	{ "base", required_argument, NULL, OPTION_BASE },
	{ 0 },
};

struct settings {
	const char *file;
	const char *output;
	pid_t pid;
	uint64_t base;
	bool has_base;
};

static bool take_option(void *context, int key, const char *value, struct error *err)
{
	struct settings *settings = context;

	switch (key) {
	case 'o':
		settings->output = value;
		return true;
	case 'p':
		return cli_pid(value, &settings->pid, err);
	case OPTION_BASE:
		settings->has_base = true;
		return span_to_hex(span_of(value), &settings->base) ||
		       error_set(err, "--base: '%s' is not a hex address", value);
	case CLI_OPERAND:
		if (settings->file)
			return error_set(err, "%s: one file at a time; perfmap-merge joins maps",
					 value);
		settings->file = value;
		return true;
	default:
		if (settings->pid && (settings->file || settings->has_base))
			return error_set(err,
					 "--pid finds the files and their addresses by itself");
		return settings->pid || settings->file || error_set(err, "give a file, or --pid");
	}
}

static bool list(const struct settings *settings, struct text *lines, bool *partial,
		 struct error *err)
{
	if (settings->pid)
		return list_process(settings->pid, lines, partial, err);
	return output_spares_input(settings->output, settings->file, err) &&
	       list_file(settings->file, settings->has_base ? &settings->base : NULL, lines, err);
}

int main(int argc, char **argv)
{
	static const struct cli_command command = { help, options, take_option };
	CLEANUP(text_deinit) struct text lines = { 0 };
	struct settings settings = { 0 };
	int status = cli_parse(&command, argc, argv, &settings);
	bool partial = false;
	struct error err;

	if (status != CLI_RUN)
		return status;
	if (!list(&settings, &lines, &partial, &err) || !output_save(settings.output, &lines, &err))
		return cli_fail(&err);
	return partial ? STATUS_PARTIAL : STATUS_DONE;
}
