#include "perf-scripts/record/runtimes/routes.h"

#include "perf-scripts/record/programs/rights.h"

#include <linux/capability.h>

/* For programs of no runtime that we know. */
#define NATIVE_STACK_DUMP (16 * KIB)
/* A process with less CPU time than this, in hundredths of a second, has hardly run. */
#define BUSY_TICKS 10

bool route_prefers_follower(const struct runtime_support *runtime, const struct settings *settings)
{
	if (!runtime->follower || (settings->alloc && !runtime->allocation_event))
		return false;
	if (!runtime->agent || settings->route == ROUTE_READ)
		return true;
	/* A launched command can load the agent by itself, and so has names from its first line on.
	 */
	return settings->route == ROUTE_BEST &&
	       (!settings_launch(settings) || settings->windows.length);
}

/* A dry run has not been raised. */
static bool may_use_bpf(const struct settings *settings)
{
	return (settings->sudo && settings->dry_run) || has_capability(CAP_SYS_ADMIN) ||
	       (has_capability(CAP_BPF) && has_capability(CAP_PERFMON));
}

bool route_has_follower(const struct runtime_support *runtime, const struct settings *settings)
{
	return route_prefers_follower(runtime, settings) &&
	       (runtime->follows_without_bpf || settings->route == ROUTE_READ ||
		(!settings->no_bpf && may_use_bpf(settings)));
}

bool route_has_agent(const struct runtime_support *runtime, const struct settings *settings)
{
	return runtime->agent && settings->route != ROUTE_READ && !settings->alloc;
}

static uint32_t stack_dump_of(const struct runtime_support *runtime,
			      const struct settings *settings, const struct targets *targets)
{
	bool is_read = route_has_follower(runtime, settings) &&
		       (runtime->follows_without_bpf || may_use_bpf(settings));

	vec_for_each(target, &targets->all)
		is_read &= !(target->unreadable & runtime->id);
	if (is_read)
		return runtime->follower_stack_dump;
	return route_has_agent(runtime, settings) ? runtime->agent_stack_dump : NATIVE_STACK_DUMP;
}

uint32_t routes_stack_dump(const struct settings *settings, const struct targets *targets)
{
	unsigned int expected = targets_expected_runtimes(targets);
	uint32_t dump = 0;

	for (size_t i = 0; runtimes[i]; i++)
		if (expected & runtimes[i]->id)
			dump = MAX(dump, stack_dump_of(runtimes[i], settings, targets));
	/* A shell or an init that only waits for its children need not make every sample large. */
	vec_for_each(target, &targets->all)
		if (!target->runtimes && (!targets->follow || target->cpu >= BUSY_TICKS))
			dump = MAX(dump, NATIVE_STACK_DUMP);
	/* A later child may be any program. Under --every the next window will make room for it. */
	if (dump && targets->follow && !settings->windows.length)
		dump = MAX(dump, NATIVE_STACK_DUMP / 2);
	return dump ? dump : NATIVE_STACK_DUMP;
}
