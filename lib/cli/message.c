#include "lib/cli/message.h"

#include "lib/base/clock.h"
#include "lib/base/file.h"

#include <inttypes.h>
#include <stdarg.h>

#define ERASE_LINE "\r\033[K"

static bool on_terminal(void)
{
	const char *term = getenv("TERM");

	return isatty(STDERR_FILENO) && !(term && strcmp(term, "dumb") == 0);
}

/* One write, so that the messages of programs in a pipeline do not mix. */
PRINTF_LIKE(3, 0)
static void emit(const char *kind, const char *end, const char *format, va_list args)
{
	CLEANUP(text_deinit) struct text line = { 0 };
	char body[8192];
	struct span rest;

	vsnprintf(body, sizeof(body), format, args);
	text_printf(&line, "%s%s: %s", on_terminal() ? ERASE_LINE : "",
		    program_invocation_short_name, kind);
	for (rest = span_of(body); rest.size;) {
		text_add_escaped(&line, span_cut(&rest, '\n'), "");
		if (rest.size)
			text_add(&line, span_of("\n"));
	}
	text_add(&line, span_of(end));
	if (line.failed)
		fprintf(stderr, "%s: out of memory\n", program_invocation_short_name);
	else
		file_write_all(STDERR_FILENO, line.data, line.size);
}

void cli_say(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	emit("", "\n", format, args);
	va_end(args);
}

void cli_warn(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	emit("warning: ", "\n", format, args);
	va_end(args);
}

void cli_report(const struct error *err)
{
	cli_say("%s%s%s", err->text, *err->hint ? "\n  " : "", err->hint);
}

void cli_report_warning(const struct error *err)
{
	cli_warn("%s%s%s", err->text, *err->hint ? "\n  " : "", err->hint);
}

int cli_fail(const struct error *err)
{
	cli_report(err);
	return STATUS_FAILED;
}

void progress_init(struct progress *progress)
{
	*progress = (struct progress){
		.due = monotonic_ns() + NS_PER_SECOND,
		.enabled = on_terminal(),
	};
}

void progress_deinit(struct progress *progress)
{
	if (progress->drawn)
		fputs(ERASE_LINE, stderr);
	progress->drawn = false;
}

void progress_show(struct progress *progress, const char *format, ...)
{
	va_list args;

	if (!progress->enabled || monotonic_ns() < progress->due)
		return;
	progress->due = monotonic_ns() + NS_PER_SECOND / 5;
	progress->drawn = true;
	va_start(args, format);
	emit("", "", format, args);
	va_end(args);
}

void progress_bytes(struct progress *progress, const char *what, uint64_t done, uint64_t total)
{
	if (total)
		progress_show(progress, "%s: %" PRIu64 " MiB of %" PRIu64 " MiB", what, done / MIB,
			      total / MIB);
	else
		progress_show(progress, "%s: %" PRIu64 " MiB", what, done / MIB);
}
