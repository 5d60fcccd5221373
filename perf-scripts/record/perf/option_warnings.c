#include "perf-scripts/record/perf/option_warnings.h"

#include "lib/cli/message.h"
#include "perf-scripts/record/perf/defaults.h"
#include "perf-scripts/record/runtimes/routes.h"

#include <inttypes.h>

static bool is_monotonic(const char *clock)
{
	struct span name = span_of(clock);

	if (strncasecmp(clock, "CLOCK_", strlen("CLOCK_")) == 0)
		span_advance(&name, strlen("CLOCK_"));
	return !strcasecmp(name.data, "mono") || !strcasecmp(name.data, "monotonic") ||
	       span_is(name, "1");
}

static void warn_of_flags(const struct settings *settings)
{
	static const struct {
		const char *flag, *cost;
	} costly[] = {
		{ "-i", "later threads and processes will not be sampled" },
		{ "--no-inherit", "later threads and processes will not be sampled" },
		{ "--per-thread", "later threads and processes will not be sampled" },
		{ "--all-kernel", "only samples taken in the kernel will have JS or Lua frames" },
		{ "--kernel-callchains", "JS and Lua frames are in the user part of a stack" },
		{ "--no-call-graph", "samples will have no stacks, and interpreted JS no names" },
		{ "--no-timestamp", "samples without a time cannot be matched with moving code" },
		{ "--overwrite",
		  "records of what was mapped may be overwritten, and frames lose their names" },
		{ "--synth",
		  "without the mappings that exist already, native frames have no names" },
	};

	vec_for_each(word, &settings->perf.words) {
		struct span rest = span_of(*word), flag = span_cut(&rest, '=');

		for (size_t i = 0; i < ARRAY_SIZE(costly); i++)
			if (span_is(flag, costly[i].flag))
				cli_warn("%s: %s", costly[i].flag, costly[i].cost);
	}
}

static bool has_all(const char *given, const char *needed)
{
	for (struct span rest = span_of(needed); rest.size;) {
		struct span name = span_cut(&rest, ',');
		char word[16];

		snprintf(word, sizeof(word), "%.*s", SPAN_ARGS(name));
		if (!strcasestr(given, word))
			return false;
	}
	return true;
}

static void warn_of_stacks(const struct settings *settings, const struct targets *targets)
{
	const struct perf_choices *chosen = &settings->perf;
	uint32_t needed = routes_stack_dump(settings, targets);
	uint32_t dump = chosen->call_graph ? sampling_stack_dump(chosen->call_graph) : needed;
	bool has_registers = chosen->registers && *chosen->registers;

	if (dump && dump < needed)
		cli_warn(
			"--call-graph %s: deep stacks will lose their outer frames\n"
			"  a bare -g takes %" PRIu32 " bytes",
			chosen->call_graph, needed);
	if (dump && has_registers)
		cli_warn("--user-regs=%s: stacks end where unwinding needs another register",
			 chosen->registers);
	for (size_t i = 0; !dump && runtimes[i]; i++) {
		const struct runtime_support *runtime = runtimes[i];

		if (!(targets_expected_runtimes(targets) & runtime->id))
			continue;
		if (runtime->without_stack_dump)
			cli_warn("--call-graph %s: %s\n  a bare -g gives whole stacks",
				 chosen->call_graph, runtime->without_stack_dump);
		if (has_registers && runtime->registers &&
		    !has_all(chosen->registers, runtime->registers))
			cli_warn("--user-regs=%s: interpreted %s is named from %s",
				 chosen->registers, runtime->language, runtime->registers);
	}
}

void warn_of_options(const struct settings *settings, const struct targets *targets)
{
	const struct perf_choices *chosen = &settings->perf;

	if (chosen->whole_machine)
		cli_warn(
			"perf will sample other processes too, but only those of -p or of the "
			"command get names");
	if (!targets_expected_runtimes(targets))
		return;
	if (chosen->clock && !is_monotonic(chosen->clock))
		cli_warn("-k %s: code that moves may get a wrong name, since journals use -k mono",
			 chosen->clock);
	warn_of_stacks(settings, targets);
	warn_of_flags(settings);
}
