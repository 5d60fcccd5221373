#include "lib/cli/options.h"

#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/cli/message.h"

#include <limits.h>
#include <signal.h>

#define MOST_OPTIONS 40
#define KEY_VERSION INT_MAX

struct getopt_tables {
	struct option options[MOST_OPTIONS + 3];
	char letters[3 * MOST_OPTIONS + 4];
};

int cli_flush(void)
{
	struct error err;

	if (fflush(stdout) == 0 && !ferror(stdout))
		return STATUS_DONE;
	error_errno(&err, "cannot write standard output");
	return cli_fail(&err);
}

int cli_help(const char *help)
{
	fputs(help, stdout);
	return cli_flush();
}

int cli_version(void)
{
	printf("%s %s\n", program_invocation_short_name, PERFMAP_VERSION);
	return cli_flush();
}

int cli_usage(const struct error *err)
{
	cli_report(err);
	fprintf(stderr, "  see %s --help\n", program_invocation_short_name);
	return STATUS_USAGE;
}

/* The leading "-" hands over operands in order, and ":" tells a missing value from a wrong name. */
static void build_tables(const struct option *options, struct getopt_tables *out)
{
	char *letter = stpcpy(out->letters, "-:h");
	size_t count = 0;

	for (; count < MOST_OPTIONS && options[count].name; count++) {
		out->options[count] = options[count];
		if (options[count].val >= CLI_LONG)
			continue;
		*letter++ = (char)options[count].val;
		for (int i = 0; i < options[count].has_arg; i++)
			*letter++ = ':';
	}
	out->options[count++] = (struct option){ "help", no_argument, NULL, 'h' };
	out->options[count] = (struct option){ "version", no_argument, NULL, KEY_VERSION };
}

static bool refuse_option(int key, const char *word, struct error *err)
{
	bool is_long = span_starts(span_of(word), "--");

	if (key == ':')
		return error_set(err, "%s needs a value", word);
	if (is_long && optopt)
		return error_set(err, "%s: this option takes no value", word);
	if (is_long)
		return error_set(err, "unknown option %s", word);
	return error_set(err, "unknown option -%c", optopt);
}

int cli_parse(const struct cli_command *command, int argc, char **argv, void *settings)
{
	struct getopt_tables tables = { 0 };
	struct error err;

	signal(SIGPIPE, SIG_DFL);
	signal(SIGXFSZ, SIG_IGN);
	build_tables(command->options, &tables);
	for (;;) {
		const char *word = argv[optind];
		int key = getopt_long(argc, argv, tables.letters, tables.options, NULL);

		if (key == -1)
			break;
		if (key == 'h')
			return cli_help(command->help);
		if (key == KEY_VERSION)
			return cli_version();
		if (key == '?' || key == ':' ? !refuse_option(key, word, &err)
					     : !command->take(settings, key, optarg, &err))
			return cli_usage(&err);
	}
	for (; optind < argc; optind++)
		if (!command->take(settings, CLI_OPERAND, argv[optind], &err))
			return cli_usage(&err);
	return command->take(settings, CLI_END, NULL, &err) ? CLI_RUN : cli_usage(&err);
}

bool cli_pid(const char *word, pid_t *out, struct error *err)
{
	uint64_t value;

	if (!span_to_u64(span_of(word), &value) || !value || value > INT_MAX)
		return error_set(err, "'%s' is not a process id", word);
	*out = (pid_t)value;
	return true;
}

bool cli_seconds(const char *word, uint64_t *ns, struct error *err)
{
	char *end;
	double seconds = strtod(word, &end);

	if (end == word || *end || !(seconds >= 1e-6 && seconds <= 1e9))
		return error_set(err, "'%s' is not a number of seconds above zero", word);
	*ns = (uint64_t)(seconds * (double)NS_PER_SECOND);
	return true;
}

bool cli_size(const char *word, uint64_t *bytes, struct error *err)
{
	struct span digits = { word, strspn(word, "0123456789") };
	const char *suffix = word + digits.size;
	uint64_t unit = !*suffix		   ? 1
			: !strcasecmp(suffix, "K") ? KIB
			: !strcasecmp(suffix, "M") ? MIB
			: !strcasecmp(suffix, "G") ? GIB
						   : 0;

	if (!unit || !span_to_u64(digits, bytes) || __builtin_mul_overflow(*bytes, unit, bytes))
		return error_set(err, "'%s' is not a size such as 4096, 64K, 100M or 2G", word);
	return true;
}

bool cli_choice(const char *word, const char *const *choices, int *index, struct error *err)
{
	CLEANUP(text_deinit) struct text list = { 0 };

	for (int i = 0; choices[i]; i++) {
		if (strcmp(word, choices[i]) == 0) {
			*index = i;
			return true;
		}
		text_printf(&list, "%s%s", i ? ", " : "", choices[i]);
	}
	return error_set(err, "'%s' is not one of: %s", word, text_string(&list));
}
