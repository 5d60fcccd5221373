#include "perf-scripts/record/recorder/naming.h"

#include "lib/base/clock.h"
#include "lib/cli/message.h"
#include "perf-scripts/record/runtimes/routes.h"

/* Sampling begins after this long, even if a follower is still searching a target. */
#define SLOW_FOLLOWER (5 * NS_PER_SECOND)

#define for_each_namer(namer, naming)                                                          \
	for (__auto_type namer = (naming)->namers; namer < (naming)->namers + (naming)->count; \
	     namer++)

bool naming_init(struct naming *naming, const struct settings *settings, const struct files *files,
		 struct targets *targets, const struct follower forked[MOST_RUNTIMES],
		 const char *preload_folder, struct error *err)
{
	*naming = (struct naming){ .settings = settings, .files = files, .targets = targets };
	for (size_t i = 0; runtimes[i]; i++) {
		struct namer *namer = &naming->namers[naming->count++];

		namer->runtime = runtimes[i];
		namer->reads = route_has_follower(runtimes[i], settings);
		namer->follower = forked[i];
		if (!route_has_agent(runtimes[i], settings))
			continue;
		namer->agents = runtimes[i]->agent->start(settings, targets, preload_folder);
		if (!namer->agents)
			return error_nomem(err);
	}
	return true;
}

static bool is_due(const struct namer *namer, const struct target *target)
{
	return (target->runtimes & ~target->handed_over & namer->runtime->id) && !target->refused &&
	       (namer->runtime->runs_in_forks || !target->is_bare_fork);
}

static bool is_readable(const struct namer *namer, const struct target *target)
{
	return namer->reads && !(target->unreadable & namer->runtime->id);
}

bool naming_needs_agent(const struct naming *naming)
{
	for_each_namer(namer, naming) vec_for_each(
		target, &naming->targets->all) if (namer->agents && is_due(namer, target) &&
						   !is_readable(namer, target)) return true;
	return false;
}

bool naming_needs_follower(const struct naming *naming)
{
	for_each_namer(namer, naming) vec_for_each(
		target, &naming->targets->all) if (is_due(namer, target) &&
						   is_readable(namer, target)) return true;
	return false;
}

static void start_follower(struct naming *naming, struct namer *namer)
{
	struct follower_job job = { namer->runtime, naming->settings, naming->files, NULL, NULL };
	struct error err;

	if (!namer->follower.channel && !follower_fork(&namer->follower, &job, &err))
		cli_report_warning(&err);
	else if (!follower_start(&namer->follower, naming->settings->no_bpf ? 0 : naming->perf))
		cli_warn("%s did not start", namer->runtime->follower);
	namer->reads = namer->follower.has_walker ||
		       (namer->follower.started && namer->runtime->follows_without_bpf);
}

static const char *why_not_read(const struct naming *naming, const struct namer *namer,
				const struct target *target)
{
	if (naming->settings->no_bpf && !namer->reads)
		return "--no-bpf forbids reading it from outside";
	if (geteuid() != 0 && !namer->reads)
		return naming->settings->windows.length
			       ? "reading it from outside takes root"
			       : "reading it from outside takes BPF: add --sudo";
	if (!namer->reads && (namer->follower.channel || (target->unreadable & namer->runtime->id)))
		return "the BPF walker that reads it from outside could not be loaded";
	if (target->unreadable & namer->runtime->id)
		return "it cannot be read from outside";
	return "reading it from outside takes CAP_BPF, CAP_PERFMON and CAP_SYS_PTRACE";
}

/* Says, before the process is entered, that it is not read as the user may expect. */
static void explain(const struct naming *naming, struct namer *namer, const struct target *target)
{
	const struct runtime_support *runtime = namer->runtime;
	const struct process *process = &target->process;
	bool is_its_own = namer->reads && (target->unreadable & runtime->id);

	if (target->is_familiar || (naming->settings->alloc && !runtime->allocation_event) ||
	    (namer->has_explained && !is_its_own))
		return;
	namer->has_explained = true;
	if (!runtime->follower && !runtime->agent)
		cli_warn("%d (%s): %s is sampled as a native program, without %s names\n  %s",
			 process->pid, process->name, runtime_name(runtime->id), runtime->language,
			 runtime->advice);
	else if (!namer->agents)
		cli_warn("%d (%s): recording it without %s names: %s", process->pid, process->name,
			 runtime->language, why_not_read(naming, namer, target));
	else if (route_prefers_follower(runtime, naming->settings))
		cli_warn("%d (%s): falling back to the agent, which is loaded into the process: %s",
			 process->pid, process->name, why_not_read(naming, namer, target));
}

static void hand_over(struct naming *naming, struct namer *namer, struct target *target)
{
	if (is_readable(namer, target)) {
		if (!naming->perf)
			return;
		/* A target may load a runtime in the middle of a recording. */
		if (!namer->follower.started)
			start_follower(naming, namer);
		if (!namer->reads || !follower_add(&namer->follower, target->process.pid)) {
			target->unreadable |= namer->runtime->id;
			return;
		}
		target->has_journal = true;
	} else {
		explain(naming, namer, target);
		if (namer->agents)
			namer->runtime->agent->add(namer->agents, target);
		else if (target->unreadable & namer->runtime->id)
			naming->targets->missed_one |= target->named;
	}
	target->handed_over |= namer->runtime->id;
}

static void collect_failures(const struct naming *naming, struct namer *namer, uint64_t deadline)
{
	for (pid_t pid; (pid = follower_next_failure(&namer->follower, deadline));) {
		struct target *target = targets_find(naming->targets, pid);

		/* It may have exited, or become another program, since we asked. */
		if (!target || !(target->handed_over & namer->runtime->id) ||
		    (process_flags(&target->process) & PF_EXITING))
			continue;
		target->unreadable |= namer->runtime->id;
		target->handed_over &= ~(unsigned int)namer->runtime->id;
		target->has_journal = false;
	}
}

/*
 * A child inherits the BPF program of its parent's event only as it is forked. So where children
 * may bring any runtime, one follower must be there from the start. The others join its program.
 */
static void prepare_for_children(struct naming *naming)
{
	struct namer *first = NULL;

	for_each_namer(namer, naming)
	{
		if (namer->follower.has_walker)
			return;
		if (namer->reads && !namer->follower.started && (!first || namer->follower.channel))
			first = namer;
	}
	if (first)
		start_follower(naming, first);
}

void naming_start_followers(struct naming *naming, pid_t perf)
{
	uint64_t deadline;

	naming->perf = perf;
	for_each_namer(namer, naming)
	{
		vec_for_each(target, &naming->targets->all) {
			if (!is_due(namer, target))
				continue;
			if (is_readable(namer, target))
				hand_over(naming, namer, target);
			if (namer->follower.channel && !namer->reads)
				target->unreadable |= namer->runtime->id;
		}
	}
	if (naming->targets->follow)
		prepare_for_children(naming);
	deadline = monotonic_ns() + SLOW_FOLLOWER;
	for_each_namer(namer, naming) collect_failures(naming, namer, deadline);
}

bool naming_has_walker(const struct naming *naming)
{
	for_each_namer(namer, naming) if (namer->follower.has_walker &&
					  !follower_has_ended(&namer->follower)) return true;
	return false;
}

void naming_stop_followers(struct naming *naming)
{
	naming->perf = 0;
	for_each_namer(namer, naming)
	{
		follower_finish(&namer->follower);
		vec_for_each(target, &naming->targets->all)
			if (is_readable(namer, target))
				target->handed_over &= ~(unsigned int)namer->runtime->id;
	}
}

size_t naming_work(struct naming *naming)
{
	size_t attaches = 0;

	for_each_namer(namer, naming)
	{
		collect_failures(naming, namer, 0);
		vec_for_each(target, &naming->targets->all)
			if (is_due(namer, target))
				hand_over(naming, namer, target);
		if (namer->agents)
			attaches += namer->runtime->agent->work(namer->agents);
	}
	return attaches;
}

void naming_finish(struct naming *naming)
{
	naming_stop_followers(naming);
	for_each_namer(namer, naming) if (namer->agents)
		namer->runtime->agent->finish(namer->agents);
}
