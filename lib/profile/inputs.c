/* Takes a reading through its inputs: files, standard input, and folders of windows. */
#include "lib/base/file.h"
#include "lib/cli/message.h"
#include "lib/profile/reading.h"

#include <inttypes.h>
#include <signal.h>

static void ignore_signal(int number)
{
	(void)number;
}

/* Ctrl-C is how one ends the `perf record` at the other end of a pipe. A second one ends us. */
static void outlast_recorder(void)
{
	struct sigaction once = { .sa_handler = ignore_signal,
				  .sa_flags = SA_RESETHAND | SA_RESTART };
	struct stat info;

	if (fstat(STDIN_FILENO, &info) == 0 && S_ISFIFO(info.st_mode))
		sigaction(SIGINT, &once, NULL);
}

static int worse(int a, int b)
{
	return a == STATUS_FAILED || b == STATUS_DONE ? a : b;
}

static bool is_repeated(struct reading *reading, const char *path)
{
	AUTO_FREE char *real = realpath(path, NULL);
	const uint32_t known = strset_count(&reading->paths);
	uint32_t id;

	return real && strset_intern(&reading->paths, span_of(real), &id) && id < known;
}

/* `if_unreadable` is the status for a file that cannot be opened as a recording. */
static int read_file(struct reading *reading, const char *path, int if_unreadable)
{
	struct perf_reader *reader;
	enum perf_read result;
	struct error err;

	if (file_is_standard(path)) {
		outlast_recorder();
	} else if (is_repeated(reading, path)) {
		cli_warn("%s: given more than once, and counted once", path);
		return STATUS_DONE;
	}
	reader = perf_reader_open(path, &err);
	if (!reader) {
		cli_report(&err);
		return if_unreadable;
	}
	reading->options.path = path;
	reading->options.warn = cli_report_warning;
	result = reading_take(reading, reader, &err);
	perf_reader_close(reader);
	if (result == PERF_READ_END)
		return STATUS_DONE;
	cli_report(&err);
	return result == PERF_READ_CUT ? STATUS_PARTIAL : STATUS_FAILED;
}

static int is_window(const struct dirent *entry)
{
	return entry->d_name[0] != '.' && span_ends(span_of(entry->d_name), ".data");
}

/* The recorder may remove its oldest window at any time, so one that is lost is no failure. */
static int read_input(struct reading *reading, const char *path)
{
	CLEANUP(text_deinit) struct text window = { 0 };
	AUTO_FREE struct dirent **entries = NULL;
	int count = scandir(path, &entries, is_window, alphasort), status = STATUS_DONE;

	if (count <= 0)
		return read_file(reading, path, STATUS_FAILED);
	for (int i = 0; i < count; i++) {
		text_truncate(&window, 0);
		text_printf(&window, "%s/%s", path, entries[i]->d_name);
		free(entries[i]);
		if (status != STATUS_FAILED)
			status = worse(status,
				       read_file(reading, text_string(&window), STATUS_PARTIAL));
	}
	return status;
}

int reading_run(struct reading *reading)
{
	const struct query *query = reading->query;
	int status = STATUS_DONE;
	struct error err;

	file_raise_limit();

	for (size_t i = 0; i < query->inputs.count && status != STATUS_FAILED; i++)
		status = worse(status, read_input(reading, query->inputs.items[i]));
	if (status == STATUS_FAILED)
		return status;
	if (!offcpu_finish(&reading->offcpu)) {
		error_nomem(&err);
		return cli_fail(&err);
	}
	events_warn(&reading->events, query->inputs.items[0]);
	weights_warn(&reading->weights);
	offcpu_warn(&reading->offcpu);
	if (reading->lost)
		cli_warn("the kernel dropped %" PRIu64
			 " records that perf could not save in time\n"
			 "  record with a larger buffer, such as -m 4096",
			 reading->lost);
	return status;
}
