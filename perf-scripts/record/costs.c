#include "perf-scripts/record/costs.h"

#include "lib/cli/message.h"
#include "lib/runtime/recognise.h"
#include "perf-scripts/record/defaults.h"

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

static void warn_of_stacks(const struct perf_choices *chosen, unsigned int runtimes)
{
	uint32_t dump = sampling_stack_dump(chosen->call_graph, runtimes);
	uint32_t needed = sampling_stack_dump(NULL, runtimes);

	if (!dump)
		cli_warn("--call-graph %s: %s\n  a bare -g gives whole stacks", chosen->call_graph,
			 runtimes & RUNTIME_NODE ? "interpreted JS will have no names"
						 : "native stacks will end at LuaJIT's VM");
	else if (dump < needed)
		cli_warn(
			"--call-graph %s: deep stacks will lose their outer frames\n"
			"  a bare -g takes %" PRIu32 " bytes",
			chosen->call_graph, needed);
	if (!chosen->registers || !*chosen->registers)
		return;
	if (dump)
		cli_warn("--user-regs=%s: stacks end where unwinding needs another register",
			 chosen->registers);
	else if ((runtimes & RUNTIME_LUAJIT) &&
		 !(strcasestr(chosen->registers, "bx") && strcasestr(chosen->registers, "r14")))
		cli_warn("--user-regs=%s: interpreted Lua is named from " LUA_REGISTERS,
			 chosen->registers);
}

void warn_of_costs(const struct settings *settings, unsigned int runtimes)
{
	const struct perf_choices *chosen = &settings->perf;

	if (chosen->whole_machine)
		cli_warn(
			"perf will sample other processes too, but only those of -p or of the "
			"command get names");
	if (!runtimes)
		return;
	if (chosen->clock && !is_monotonic(chosen->clock))
		cli_warn("-k %s: code that moves may get a wrong name, since journals use -k mono",
			 chosen->clock);
	warn_of_stacks(chosen, runtimes);
	warn_of_flags(settings);
}
