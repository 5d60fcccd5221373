#include "lib/base/output.h"
#include "lib/cli/message.h"
#include "perf-scripts/fold/recording.h"
#include "perf-scripts/fold/report.h"

#include <signal.h>
#include <sys/stat.h>

static const char help[] =
	"Usage: perfmap-fold [OPTION]... [FILE]\n"
	"Print a perf recording as folded stacks, one line of `root;...;leaf WEIGHT` for each.\n"
	"\n"
	"  -i, --input FILE      the recording (default: perf.data); - is standard input\n"
	"  -o, --output FILE     write to FILE, not to standard output\n"
	"  -w, --weight WEIGHT   samples (the default), period, off-cpu (nanoseconds blocked),\n"
	"                        or a tracepoint's numeric field\n"
	"      --preempted       with off-cpu, add the time spent waiting for a CPU\n"
	"  -e, --event NAME      fold only this event\n"
	"      --names WHICH     the names at the root of each stack: thread (the default),\n"
	"                        process, both or none\n"
	"      --ids             add the thread's or process's id to those names\n"
	"      --tiers           keep a JIT's own names, one for each tier\n"
	"      --pid PID,...     only these processes\n"
	"      --tid TID,...     only these threads\n"
	"      --comms NAME,...  only threads with these names\n"
	"      --time START,END  only these times, in seconds as perf script prints them\n"
	"  -h, --help            show this help\n"
	"      --version         show the version\n"
	"\n"
	"Examples:\n"
	"  perfmap-record -p PID -- sleep 5 && perfmap-fold | perfmap-flame > cpu.html\n"
	"  perfmap-record --off-cpu -p PID -- sleep 5 && perfmap-fold --weight off-cpu\n"
	"  perfmap-record -e syscalls:sys_enter_write -p PID -- sleep 5 && perfmap-fold --weight count\n"
	"  perf record -g -o - ./program | perfmap-fold -i -\n"
	"\n"
	"The same inside perf: perf script --dlfilter perfmap-fold.so [--dlarg weight=period]\n";

enum {
	OPTION_PREEMPTED = OPTION_FIRST_FREE,
	OPTION_PID,
	OPTION_TID,
	OPTION_COMMS,
	OPTION_TIME,
};

static const struct option options[] = {
	FOLD_OPTIONS,
	{ "input", required_argument, NULL, 'i' },
	{ "output", required_argument, NULL, 'o' },
	{ "preempted", no_argument, NULL, OPTION_PREEMPTED },
	{ "pid", required_argument, NULL, OPTION_PID },
	{ "tid", required_argument, NULL, OPTION_TID },
	{ "comms", required_argument, NULL, OPTION_COMMS },
	{ "time", required_argument, NULL, OPTION_TIME },
	{ 0 },
};

struct settings {
	const char *input, *output;
	struct fold_settings fold;
	struct filter filter;
	bool preempted;
};

static void settings_deinit(struct settings *settings)
{
	filter_deinit(&settings->filter);
}

static bool take_option(void *context, int key, const char *value, struct error *err)
{
	struct settings *settings = context;

	switch (key) {
	case 'i':
	case CLI_OPERAND:
		if (settings->input)
			return error_set(err, "one recording only");
		settings->input = value;
		return true;
	case 'o':
		settings->output = value;
		return true;
	case OPTION_PREEMPTED:
		settings->preempted = true;
		return true;
	case OPTION_PID:
		return filter_add_ids(&settings->filter.pids, value, err);
	case OPTION_TID:
		return filter_add_ids(&settings->filter.tids, value, err);
	case OPTION_COMMS:
		settings->filter.thread_names = value;
		return true;
	case OPTION_TIME:
		return filter_set_times(&settings->filter, value, err);
	case CLI_END:
		if (!settings->input)
			settings->input = "perf.data";
		return !settings->preempted || settings->fold.weight == WEIGHT_OFF_CPU ||
		       error_set(err, "--preempted goes with --weight off-cpu");
	default:
		return fold_settings_take(&settings->fold, key, value, err);
	}
}

static void ignore_signal(int number)
{
	(void)number;
}

/* Ctrl-C is how one ends the `perf record` at the other end of a pipe. A second one ends us. */
static void outlast_recorder(const char *input)
{
	struct sigaction once = { .sa_handler = ignore_signal,
				  .sa_flags = SA_RESETHAND | SA_RESTART };
	struct stat info;

	if (strcmp(input, "-") == 0 && fstat(STDIN_FILENO, &info) == 0 && S_ISFIFO(info.st_mode))
		sigaction(SIGINT, &once, NULL);
}

static int fold(const struct settings *settings, struct recording *recording)
{
	CLEANUP(output_deinit) struct output out = { 0 };
	struct perf_reader *reader;
	struct error err, cut;
	enum perf_read result;

	if (!output_spares_input(settings->output, settings->input, &err) ||
	    !output_open(&out, settings->output, 0666, &err))
		return cli_fail(&err);
	outlast_recorder(settings->input);
	reader = perf_reader_open(settings->input, &err);
	if (!reader)
		return cli_fail(&err);
	result = recording_fold(recording, reader, &cut);
	if (result == PERF_READ_FAILED)
		return cli_fail(&cut);
	if (!report_write(&recording->profile, out.file, &err) || !output_commit(&out, &err))
		return cli_fail(&err);
	recording_warn(recording);
	if (result == PERF_READ_END)
		return STATUS_DONE;
	cli_report(&cut);
	return STATUS_PARTIAL;
}

int main(int argc, char **argv)
{
	static const struct cli_command command = { help, options, take_option };
	CLEANUP(settings_deinit) struct settings settings = { .filter = FILTER_INIT };
	CLEANUP(recording_deinit) struct recording recording = { 0 };
	int status = cli_parse(&command, argc, argv, &settings);

	if (status != CLI_RUN)
		return status;
	recording_init(&recording, &settings.fold, &settings.filter, settings.preempted);
	return fold(&settings, &recording);
}
