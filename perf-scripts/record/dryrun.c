#include "perf-scripts/record/dryrun.h"

#include "lib/cli/message.h"
#include "lib/cli/options.h"
#include "perf-scripts/record/lua.h"
#include "perf-scripts/record/node.h"
#include "perf-scripts/record/preload.h"
#include "perf-scripts/record/resolving.h"
#include "perf-scripts/record/sampler.h"
#include "perf-scripts/record/selection.h"

static void print(const char *prefix, const struct words *words)
{
	CLEANUP(text_deinit) struct text line = { 0 };

	vec_for_each(word, words) {
		text_add(&line, span_of(line.size ? " " : ""));
		text_add_shell_word(&line, *word);
	}
	printf("%s%s\n", prefix, text_string(&line));
}

static const char *raised(const struct settings *settings)
{
	return settings->sudo ? "sudo " : "";
}

static void print_lease(const struct settings *settings, const struct targets *targets,
			enum lease_action action)
{
	CLEANUP(words_deinit) struct words words = { 0 };

	if (preload_suits(settings)) {
		preload_words(&words, settings, "TEMPORARY_FOLDER", action);
		print("", &words);
	} else if (targets_runtimes(targets) & RUNTIME_NODE) {
		injector_words(&words, settings, action);
		vec_for_each(target, &targets->all)
			if (target->runtimes & RUNTIME_NODE)
				words_addf(&words, "%d", target->process.pid);
		print(raised(settings), &words);
	}
}

static void print_commands(const struct settings *settings, const struct files *files,
			   struct targets *targets)
{
	CLEANUP(words_deinit) struct words perf = { 0 }, lua = { 0 }, command = { 0 }, last = { 0 };
	struct sampler sampler;

	sampler_init(&sampler, settings, files, targets);
	print_lease(settings, targets, LEASE_TAKE);
	sampler_words(&sampler, &perf);
	words_add(&perf, "-o");
	words_add(&perf, files->raw);
	print(raised(settings), &perf);
	follower_words(&lua, files, settings->no_bpf ? NULL : "PID_OF_PERF");
	if (selection_may_hold_lua(targets))
		print(raised(settings), &lua);
	for (char **word = settings->command; word && *word; word++)
		words_add(&command, *word);
	if (command.count)
		print(preload_suits(settings) ? "NODE_OPTIONS=\"LOADER $NODE_OPTIONS\" " : "",
		      &command);
	print_lease(settings, targets, LEASE_RELEASE);
	resolve_words(&last, settings, files);
	print("", &last);
}

int dry_run(const struct settings *settings)
{
	const char *output = settings_to_stdout(settings) ? "TEMPORARY_FILE" : settings->output;
	struct briefing briefing = { .front = getpid() };
	CLEANUP(archive_deinit) struct archive archive = { 0 };
	CLEANUP(targets_deinit)
	struct targets targets = { .archive = &archive,
				   .self = briefing.front,
				   .follow = settings_follow(settings) };
	bool partial = false;
	struct files files;
	struct error err;

	if (!files_name(&files, output, "", &err) ||
	    (!settings_launch(settings) &&
	     !selection_add(&targets, settings, &briefing, &partial, &err)))
		return cli_fail(&err);
	print_commands(settings, &files, &targets);
	if (cli_flush() != STATUS_DONE)
		return STATUS_FAILED;
	return partial ? STATUS_PARTIAL : STATUS_DONE;
}
