#include "perf-scripts/record/session/resolving.h"

#include "lib/base/clock.h"
#include "lib/bundle/tree.h"
#include "lib/cli/message.h"

#include <inttypes.h>
#include <signal.h>

void resolve_words(struct words *out, const struct settings *settings,
		   const struct file_names *names)
{
	words_add_tool(out, "perfmap-resolve");
	words_add_all(out, &settings->resolve_options);
	if (settings->quiet || settings->windows.length)
		words_add(out, "-q");
	words_add(out, "-i");
	words_add(out, names->raw);
	words_add(out, "-o");
	words_add(out, settings_to_stdout(settings) ? "-" : names->resolved);
}

/* perf's clock is the machine's, also if we are in a time namespace. */
static void add_time(struct text *out, uint64_t time)
{
	CLEANUP(process_close) struct process self = { 0 };
	struct error ignored;

	if (!time)
		return;
	if (process_open(&self, getpid(), &ignored))
		time -= (uint64_t)process_clock_offset(&self);
	text_printf(out, "%" PRIu64 ".%09" PRIu64, time / NS_PER_SECOND, time % NS_PER_SECOND);
}

void resolve_add_times(struct words *out, uint64_t from, uint64_t to)
{
	CLEANUP(text_deinit) struct text times = { 0 };

	add_time(&times, from);
	text_printf(&times, ",");
	add_time(&times, to);
	if (from || to)
		words_addf(out, "--time=%s", text_string(&times));
}

static int resolve(const struct settings *settings, const struct file_names *names, uint64_t from,
		   uint64_t to)
{
	CLEANUP(words_deinit) struct words words = { 0 };
	int status;

	resolve_words(&words, settings, names);
	resolve_add_times(&words, from, to);
	status =
		child_run(&words, (struct child_setup){ .keeps_terminal = true, .finishes = true });
	if (status == STATUS_DONE || status == STATUS_PARTIAL || status == 128 + SIGPIPE)
		return status;
	if (!settings_to_stdout(settings))
		cli_say("the recording is kept, unresolved, as %s", names->raw);
	return STATUS_FAILED;
}

static double megabytes(uint64_t bytes)
{
	return (double)bytes / 1e6;
}

/* Stdout may be a launched command's, so the summary goes where our messages go. */
static void show_answer(const struct files *files)
{
	const struct file_names *names = &files->names;
	CLEANUP(words_deinit) struct words words = { 0 };
	uint64_t raw = tree_size(files->parent, basename(names->raw));

	words_add_tool(&words, "perfmap-summary");
	words_add(&words, "--short");
	words_add(&words, "-i");
	words_add(&words, names->resolved);
	child_run(&words, (struct child_setup){ .out = STDERR_FILENO, .keeps_terminal = true });
	cli_say("wrote %.1f MB to %s and its folder, and %.1f MB to %s, which can be deleted",
		megabytes(files_size(files->parent, names) - raw), names->resolved, megabytes(raw),
		names->raw);
}

/* After a plain sudo, the next command does not work as it was printed. */
static void tell_of_owner(void)
{
	const char *caller = getenv("SUDO_UID");

	if (geteuid() == 0 && caller && strcmp(caller, "0") != 0)
		cli_say("the recording is root's, so put sudo before that command\n"
			"  perfmap-record --sudo, without sudo before it, makes it yours");
}

static int worse(int a, int b)
{
	return a == STATUS_DONE || b == STATUS_FAILED ? b : a;
}

int resolve_all(const struct settings *settings, const struct files *files, uint64_t from,
		uint64_t to, int status)
{
	struct file_names piece;
	struct error err;

	if (settings->perf.several_files &&
	    !bundle_save(&files->bundle, bundle_pieces_mark(), span_of(""), &err))
		cli_report_warning(&err);
	while (files_take_piece(files, &piece))
		status = worse(status, resolve(settings, &piece, from, to));
	bundle_remove(&files->bundle, bundle_scratch(""));
	if (!settings->perf.several_files)
		status = worse(status, resolve(settings, &files->names, from, to));
	if (settings->quiet || settings_to_stdout(settings) || status == STATUS_FAILED)
		return status;
	tell_of_owner();
	if (isatty(STDERR_FILENO) && !settings->perf.several_files)
		show_answer(files);
	return status;
}
