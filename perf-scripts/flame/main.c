#include "lib/base/file.h"
#include "lib/base/output.h"
#include "lib/cli/options.h"
#include "perf-scripts/flame/folded.h"
#include "perf-scripts/flame/page.h"

#include <inttypes.h>

static const char help[] =
	"Usage: perfmap-flame [OPTION]... [FOLDED]\n"
	"Draw folded stacks as a flame graph: one HTML file that loads nothing.\n"
	"Without FOLDED, or with -, read standard input.\n"
	"\n"
	"  -o, --output FILE  write the page to FILE, not to standard output\n"
	"      --diff BEFORE  colour each frame by how its share changed since BEFORE\n"
	"      --title TEXT   the page's heading\n"
	"      --unit WORD    what the counts are: ns, us, ms, s, bytes or any other word\n"
	"                     (default: what the input says, else samples)\n"
	"      --counts 1|2   how many counts end a line; difffolded.pl writes two\n"
	"                     (default: told from the first lines)\n"
	"  -h, --help         show this help\n"
	"      --version      show the version\n"
	"\n"
	"Examples:\n"
	"  perfmap-record -p PID -- sleep 5 && perfmap-fold | perfmap-flame > cpu.html\n"
	"  perfmap-fold --weight off-cpu | perfmap-flame -o waiting.html\n"
	"  perfmap-flame --diff before.folded after.folded -o change.html\n"
	"\n"
	"In the page, ? lists the keys.\n";

enum {
	OPTION_DIFF = CLI_LONG,
	OPTION_TITLE,
	OPTION_UNIT,
	OPTION_COUNTS
};

static const struct option options[] = {
	{ "output", required_argument, NULL, 'o' },
	{ "diff", required_argument, NULL, OPTION_DIFF },
	{ "title", required_argument, NULL, OPTION_TITLE },
	{ "unit", required_argument, NULL, OPTION_UNIT },
	{ "counts", required_argument, NULL, OPTION_COUNTS },
	{ 0 },
};

enum counts_per_line {
	COUNTS_UNKNOWN = -1,
	COUNTS_ONE,
	COUNTS_TWO
};

struct settings {
	const char *inputs[SIDE_COUNT];
	const char *output;
	const char *title;
	const char *unit;
	int counts; /* enum counts_per_line */
};

static bool check_settings(const struct settings *settings, struct error *err)
{
	const char *before = settings->inputs[SIDE_BEFORE];

	if (before && file_is_standard(before) && file_is_standard(settings->inputs[SIDE_AFTER]))
		return error_set(err, "only one of the two profiles can come from standard input");
	if (before && settings->counts == COUNTS_TWO)
		return error_set(err, "--diff and --counts 2 each give the earlier profile");
	if (!settings->inputs[SIDE_AFTER] && isatty(STDIN_FILENO))
		return error_set(err,
				 "name a file of folded stacks, or pipe perfmap-fold into this");
	if (!settings->output && isatty(STDOUT_FILENO))
		return error_set(err, "the page is for a browser: save it with -o FILE.html");
	return true;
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
		settings->inputs[SIDE_BEFORE] = value;
		return true;
	case OPTION_TITLE:
		settings->title = value;
		return true;
	case OPTION_UNIT:
		settings->unit = value;
		return *value || error_set(err, "--unit needs a word");
	case OPTION_COUNTS:
		return cli_choice(value, counts, &settings->counts, err);
	case CLI_OPERAND:
		if (settings->inputs[SIDE_AFTER])
			return error_set(err,
					 "one file only: join several with cat, or use --diff");
		settings->inputs[SIDE_AFTER] = value;
		return true;
	default:
		return check_settings(settings, err);
	}
}

static bool choose_pairing(const struct settings *settings, struct folded_reader *reader,
			   struct error *err)
{
	reader->paired = settings->counts == COUNTS_TWO;
	if (settings->counts != COUNTS_UNKNOWN)
		return true;
	if (!folded_looks_paired(reader->in, &reader->paired, err))
		return false;
	if (!reader->paired)
		return true;
	if (settings->inputs[SIDE_BEFORE]) {
		error_set(err, "%s: has two counts a line, so it is a comparison already",
			  reader->in->name);
		return error_hint(err,
				  "leave out --diff; or, if names end in numbers, add --counts 1");
	}
	cli_warn(
		"%s: taking the two numbers on each line as counts before and after\n"
		"  if the first is part of a name, add --counts 1",
		reader->in->name);
	return true;
}

static bool read_side(const struct settings *settings, enum side side, struct profile *profile,
		      struct error *err)
{
	const char *path = settings->inputs[side];
	CLEANUP(input_close) struct input in = { 0 };
	CLEANUP(progress_deinit) struct progress progress;
	struct folded_reader reader = { &in, profile, side, .progress = &progress };

	progress_init(&progress);
	profile->sources[side].path = file_is_standard(path) ? NULL : path;
	if (!output_spares_input(settings->output, path, err) || !input_open(&in, path, err) ||
	    !choose_pairing(settings, &reader, err))
		return false;
	profile->compares |= reader.paired || side == SIDE_BEFORE;
	return folded_read(&reader, err);
}

static bool set_unit(struct profile *profile, const char *unit, struct error *err)
{
	for (size_t side = 0; unit && side < SIDE_COUNT; side++) {
		struct text *text = &profile->sources[side].unit;

		text_truncate(text, 0);
		text_add(text, span_of(unit));
		if (text->failed)
			return error_nomem(err);
	}
	return true;
}

static bool draw(const struct settings *settings, struct profile *profile, struct error *err)
{
	CLEANUP(output_deinit) struct output out = { 0 };

	return output_open(&out, settings->output, 0666, err) &&
	       read_side(settings, SIDE_AFTER, profile, err) &&
	       (!settings->inputs[SIDE_BEFORE] || read_side(settings, SIDE_BEFORE, profile, err)) &&
	       set_unit(profile, settings->unit, err) &&
	       page_write(out.file, profile, settings->title, err) && output_commit(&out, err);
}

static int report_skipped(const struct profile *profile)
{
	int status = STATUS_DONE;

	for (size_t side = 0; side < SIDE_COUNT; side++) {
		const struct source *source = &profile->sources[side];

		if (source->skipped == 1)
			cli_say("%s; left that line out", source->first_skip.text);
		else if (source->skipped)
			cli_say("%s; left out %" PRIu64 " such lines", source->first_skip.text,
				source->skipped);
		if (source->skipped)
			status = STATUS_PARTIAL;
	}
	return status;
}

int main(int argc, char **argv)
{
	static const struct cli_command command = { help, options, take_option };
	struct settings settings = { .title = "", .counts = COUNTS_UNKNOWN };
	CLEANUP(profile_deinit) struct profile profile = { 0 };
	int status = cli_parse(&command, argc, argv, &settings);
	struct error err;

	if (status != CLI_RUN)
		return status;
	return draw(&settings, &profile, &err) ? report_skipped(&profile) : cli_fail(&err);
}
