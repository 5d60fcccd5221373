#include "perf-scripts/record/session/dry_run.h"

#include "lib/cli/message.h"
#include "lib/cli/options.h"
#include "perf-scripts/record/perf/option_warnings.h"
#include "perf-scripts/record/perf/sampler.h"
#include "perf-scripts/record/recorder/follower.h"
#include "perf-scripts/record/runtimes/routes.h"
#include "perf-scripts/record/session/resolving.h"
#include "perf-scripts/record/targets/selection.h"

static void print(const char *prefix, const struct words *words)
{
	CLEANUP(text_deinit) struct text line = { 0 };

	vec_for_each(word, words) {
		text_add(&line, span_of(line.size ? " " : ""));
		text_add_shell_word(&line, *word);
	}
	if (words->count)
		printf("%s%s\n", prefix, text_string(&line));
}

static const char *raised(const struct settings *settings)
{
	return settings->sudo ? "sudo " : "";
}

/* Returns the variable through which a launched command would load one, or NULL. */
static const char *print_agents(const struct settings *settings, const struct targets *targets,
				bool starts)
{
	const char *variable = NULL;

	for (size_t i = 0; runtimes[i]; i++) {
		CLEANUP(words_deinit) struct words words = { 0 };

		if (route_has_agent(runtimes[i], settings) &&
		    !route_has_follower(runtimes[i], settings))
			runtimes[i]->agent->describe(&words, settings, targets, starts);
		print(settings_launch(settings) ? "" : raised(settings), &words);
		if (words.count && settings_launch(settings))
			variable = runtimes[i]->agent->variable;
	}
	return variable;
}

static void print_followers(const struct settings *settings, const struct files *files,
			    const struct targets *targets)
{
	CLEANUP(text_deinit) struct text prefix = { 0 };

	text_printf(&prefix, "%senv -C ", raised(settings));
	text_add_shell_word(&prefix, files->names.folder);
	text_printf(&prefix, " ");
	for (size_t i = 0; runtimes[i]; i++) {
		struct follower_job job = { runtimes[i], settings, files, NULL, NULL };
		CLEANUP(words_deinit) struct words words = { 0 };

		if (route_has_follower(runtimes[i], settings) &&
		    (targets->follow || (targets_runtimes(targets) & runtimes[i]->id)))
			follower_words(&words, &job, settings->no_bpf ? NULL : "PID_OF_PERF");
		print(text_string(&prefix), &words);
	}
}

static void print_commands(struct sampler *sampler)
{
	CLEANUP(words_deinit) struct words perf = { 0 }, command = { 0 }, last = { 0 };
	const struct settings *settings = sampler->settings;
	CLEANUP(text_deinit) struct text environment = { 0 };
	const char *variable;

	for (size_t i = 0; runtimes[i]; i++)
		sampler->starts_disabled |= route_has_follower(runtimes[i], settings) &&
					    (targets_runtimes(sampler->targets) & runtimes[i]->id);
	variable = print_agents(settings, sampler->targets, true);
	if (variable)
		text_printf(&environment, "%s=\"LOADER $%s\" ", variable, variable);
	sampler_words(sampler, &perf);
	words_add(&perf, "-o");
	words_add(&perf, sampler->files->names.raw);
	print(raised(settings), &perf);
	print_followers(settings, sampler->files, sampler->targets);
	for (char **word = settings->command; word && *word; word++)
		words_add(&command, *word);
	print(text_string(&environment), &command);
	print_agents(settings, sampler->targets, false);
	resolve_words(&last, settings, &sampler->files->names);
	print("", &last);
}

int dry_run(const struct settings *settings)
{
	const char *output = settings_to_stdout(settings) ? "TEMPORARY_FILE" : settings->output;
	CLEANUP(selection_deinit) struct selection selection = { .settings = settings };
	CLEANUP(targets_deinit)
	struct targets targets = { .self = getpid(), .follow = settings_follow(settings) };
	CLEANUP(sampler_deinit) struct sampler sampler = { 0 };
	struct files files = { .parent = -1 };
	struct error err;

	if (!file_names_init(&files.names, output, settings->windows.length ? "/TIME.data" : "",
			     &err) ||
	    (!settings_launch(settings) && !selection_add(&selection, &targets, &err)) ||
	    !sampler_init(&sampler, settings, &files, &targets, &err))
		return cli_fail(&err);
	warn_of_options(settings, &targets);
	print_commands(&sampler);
	if (cli_flush() != STATUS_DONE)
		return STATUS_FAILED;
	return targets.missed_one ? STATUS_PARTIAL : STATUS_DONE;
}
