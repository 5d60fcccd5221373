#include "perf-scripts/record/selection.h"

#include "lib/cli/message.h"
#include "perf-scripts/record/cgroup.h"

/* In a container, we are in the target's cgroup ourselves. */
static bool is_ours(const struct briefing *briefing, pid_t pid)
{
	return pid == getpid() || pid == getppid() || pid == briefing->front ||
	       pid == briefing->keeper || pid == briefing->command;
}

static bool add_cgroup(struct targets *targets, pid_t member, const struct briefing *briefing,
		       struct error *err)
{
	AUTO_FREE struct pids members = { 0 };

	if (!cgroup_members(member, &members, err))
		return false;
	vec_for_each(pid, &members)
		if (!is_ours(briefing, *pid))
			targets_add(targets, *pid, *pid == member, err);
	return true;
}

bool selection_add(struct targets *targets, const struct settings *settings,
		   const struct briefing *briefing, bool *partial, struct error *err)
{
	if (settings->cgroup_of && !add_cgroup(targets, settings->cgroup_of, briefing, err))
		return false;
	vec_for_each(pid, &settings->pids) {
		if (targets_add(targets, *pid, true, err))
			continue;
		if (settings->pids.count == 1 && !targets->all.count)
			return false;
		cli_report(err);
		*partial = true;
	}
	targets_refresh(targets);
	return targets->all.count || error_set(err, "no process is left to record");
}

unsigned int selection_runtimes(const struct targets *targets)
{
	unsigned int runtimes = targets_runtimes(targets);

	return runtimes || !targets->follow ? runtimes : RUNTIME_NODE | RUNTIME_LUAJIT;
}

bool selection_may_hold_lua(const struct targets *targets)
{
	return (targets_runtimes(targets) & RUNTIME_LUAJIT) || targets->follow;
}
