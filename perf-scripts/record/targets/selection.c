#include "perf-scripts/record/targets/selection.h"

#include "lib/cli/message.h"
#include "perf-scripts/record/targets/cgroup.h"

void selection_deinit(struct selection *selection)
{
	text_deinit(&selection->groups);
}

/* In a container, we and all that we have started are in the target's cgroup ourselves. */
static bool is_ours(const struct targets *targets, pid_t pid)
{
	while (pid > 1 && pid != targets->self) {
		CLEANUP(process_close) struct process process = { 0 };
		struct error ignored;

		pid = process_open(&process, pid, &ignored) ? process.parent : 0;
	}
	return pid == targets->self;
}

static bool list_members(const struct selection *selection, struct pids *out, struct error *err)
{
	const struct settings *settings = selection->settings;

	if (settings->unit)
		return cgroup_members_of_unit(settings->unit, out, err);
	if (settings->in_cgroup)
		return cgroup_members_at(settings->in_cgroup, out, err);
	if (!settings->cgroup_of || cgroup_members_like(text_span(&selection->groups), out, err))
		return true;
	if (err->code != EINVAL)
		return false;
	error_prefix(err, "%d: it is in no container", settings->cgroup_of);
	return error_hint(err, "take it and its descendants with: perfmap-record --tree -p %d",
			  settings->cgroup_of);
}

bool selection_add_members(const struct selection *selection, struct targets *targets,
			   struct error *err)
{
	AUTO_FREE struct pids members = { 0 };
	struct error ignored;

	if (!list_members(selection, &members, err))
		return false;
	vec_for_each(pid, &members)
		if (!targets_find(targets, *pid) && !is_ours(targets, *pid))
			targets_add(targets, *pid, *pid == selection->settings->cgroup_of,
				    &ignored);
	return true;
}

static bool read_groups(struct selection *selection, struct error *err)
{
	CLEANUP(process_close) struct process member = { 0 };

	return process_open(&member, selection->settings->cgroup_of, err) &&
	       process_read_file(&member, "cgroup", &selection->groups, err);
}

bool selection_add(struct selection *selection, struct targets *targets, struct error *err)
{
	const struct settings *settings = selection->settings;

	if ((settings->cgroup_of && !read_groups(selection, err)) ||
	    !selection_add_members(selection, targets, err))
		return false;
	vec_for_each(pid, &settings->pids) {
		if (targets_add(targets, *pid, true, err))
			continue;
		if (settings->pids.count == 1 && !targets->all.count)
			return false;
		cli_report(err);
		targets->missed_one = true;
	}
	targets_refresh(targets);
	if (targets->all.count)
		return true;
	if (settings->in_cgroup || settings->unit)
		return error_code(err, ENOENT, "%s has no process",
				  settings->unit ? settings->unit : settings->in_cgroup);
	return error_set(err, "no process is left to record");
}

bool selection_add_launched(struct targets *targets, pid_t keeper, pid_t command, struct error *err)
{
	return process_open(&targets->root, keeper, err) &&
	       targets_add(targets, command, false, err);
}
