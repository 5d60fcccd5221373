#include "perf-scripts/record/resolving.h"

#include "lib/cli/message.h"

#include <signal.h>

void resolve_words(struct words *out, const struct settings *settings, const struct files *files)
{
	words_add_tool(out, "perfmap-resolve");
	words_add_all(out, &settings->resolve_options);
	if (settings->quiet)
		words_add(out, "-q");
	words_add(out, "-i");
	words_add(out, files->raw);
	words_add(out, "-o");
	words_add(out, settings_to_stdout(settings) ? "-" : files->resolved);
}

static int resolve(const struct settings *settings, const struct files *files)
{
	CLEANUP(words_deinit) struct words words = { 0 };
	int status;

	resolve_words(&words, settings, files);
	status =
		child_run(&words, (struct child_setup){ .keeps_terminal = true, .finishes = true });
	if (status == STATUS_DONE || status == STATUS_PARTIAL || status == 128 + SIGPIPE)
		return status;
	if (!settings_to_stdout(settings))
		cli_say("the recording is kept, unresolved, as %s", files->raw);
	return STATUS_FAILED;
}

static int worse(int a, int b)
{
	return a == STATUS_DONE || b == STATUS_FAILED ? b : a;
}

int resolve_all(const struct settings *settings, const struct files *files, int status)
{
	struct files piece;

	if (!settings->perf.several_files)
		return worse(status, resolve(settings, files));
	while (files_take_piece(files, &piece))
		status = worse(status, resolve(settings, &piece));
	return status;
}
