/*
 * When each process is surveyed. A survey costs as much as the process's heap is large, so the
 * pause after one is a multiple of its cost, and grows further while surveys find nothing new.
 */
#include "perfmap-gen/luajit/follow/follow.h"

#include "lib/base/clock.h"
#include "lib/cli/message.h"
#include "lib/runtime/recognise.h"

#define SLICE_NS (5 * NS_PER_MS)
#define SHORTEST_INTERVAL_NS (5 * NS_PER_MS)
#define LONGEST_INTERVAL_NS (250 * NS_PER_MS)
/* Surveys take a twentieth of a CPU for one process, and a quarter of one for any number. */
#define PAUSE_PER_COST 20U
#define PAUSE_PER_COST_AND_PROCESS 4U
/* The walker reports new functions and VMs, so searches only keep the journal from going stale. */
#define WALKED_SEARCH_NS (5 * NS_PER_SECOND)
#define WALKED_PAUSE_PER_COST 200U
/* At the end a search is repeated only if the last one was as quick as this. */
#define QUICK_SEARCH_NS (20 * NS_PER_MS)

static bool is_walked(const struct follower *follower, const struct followed *process)
{
	return follower->walker && target_of(process)->model.vms.count;
}

static uint64_t due_time(const struct follower *follower, const struct followed *process)
{
	if (process->has_failed || process->remote.is_gone)
		return UINT64_MAX;
	if (target_of(process)->survey.phase != SURVEY_IDLE)
		return watched_of(process)->stepped;
	if (is_walked(follower, process) && !target_of(process)->model.wants_names)
		return watched_of(process)->search_due;
	return watched_of(process)->survey_due;
}

static void plan_next(const struct follower *follower, struct followed *process, bool gained)
{
	const struct survey *survey = &target_of(process)->survey;
	const uint64_t count = follower->processes.count;
	const uint64_t idle = MAX(LONGEST_INTERVAL_NS, survey->cost * PAUSE_PER_COST * count);
	const uint64_t pause =
		survey->cost * MAX(PAUSE_PER_COST, PAUSE_PER_COST_AND_PROCESS * count);
	const uint64_t now = monotonic_ns();

	watched_of(process)->interval = MAX(
		SHORTEST_INTERVAL_NS, gained ? 0 : MIN(2 * watched_of(process)->interval, idle));
	watched_of(process)->survey_due = now + MAX(watched_of(process)->interval, pause);
	/* Names are sought only on demand, and must be found before the process ends. */
	if (is_walked(follower, process))
		watched_of(process)->survey_due =
			now + (survey->searches ? 0 : survey->cost * PAUSE_PER_COST);
	if (survey->searches)
		watched_of(process)->search_due =
			now + MAX(WALKED_SEARCH_NS, survey->cost * WALKED_PAUSE_PER_COST * count);
}

static void warn_once(struct followed *process)
{
	const struct target *target = target_of(process);
	struct error err;

	if (watched_of(process)->was_warned ||
	    !(target->survey.is_capped || target->model.has_other_build))
		return;
	if (target->survey.is_capped)
		target_explain_cap(target, &err);
	else
		target_explain_other_build(target, &err);
	cli_report_warning(&err);
	watched_of(process)->was_warned = true;
}

/* perfmap-record knows what it asks for. A person may have given the wrong PID. */
static void answer_requests(struct follower *follower, struct followed *process)
{
	const struct target *target = target_of(process);
	struct error err;

	if (process->requests && !follower->settings->serve && !target->model.has_layout &&
	    !(target_runtimes(target) & RUNTIME_LUAJIT)) {
		target_explain_no_vm(target, &err);
		follower_fail(follower, process, &err);
	}
	follower_answer(follower, process, target->model.vms.count ? "on" : "waiting");
}

static void conclude(struct follower *follower, struct followed *process)
{
	struct target *target = target_of(process);

	plan_next(follower, process, target->model.functions.changes.count);
	target_look(target, follower->memory);
	model_poll(&target->model, follower->memory, monotonic_ns());
	if (remote_check_gone(target->remote))
		return;
	publish(follower, process);
	warn_once(process);
	answer_requests(follower, process);
}

static bool begin(struct follower *follower, struct followed *process, bool search)
{
	struct target *target = target_of(process);
	struct error err;

	target->model.wants_names = false;
	if (survey_begin(&target->survey, &target->model, target->process, search, &err))
		return true;
	follower_fail(follower, process, &err);
	return false;
}

/* The walker hears of a new VM at once, since the rest of a survey may take long. */
static void work_until(struct follower *follower, struct followed *process, uint64_t deadline)
{
	struct target *target = target_of(process);

	target_look(target, follower->memory);
	while (survey_step(&target->survey, &target->model, target->remote, follower->memory)) {
		if (target->model.vms_changed)
			publish(follower, process);
		watched_of(process)->stepped = monotonic_ns();
		if (watched_of(process)->stepped >= deadline)
			return;
	}
	conclude(follower, process);
}

static struct followed *first_due(const struct follower *follower, uint64_t *due)
{
	struct followed *first = NULL;

	*due = UINT64_MAX;
	vec_for_each(process, &follower->processes) {
		const uint64_t time = due_time(follower, *process);

		if (time < *due) {
			*due = time;
			first = *process;
		}
	}
	return first;
}

uint64_t survey_next(struct follower *follower)
{
	const uint64_t now = monotonic_ns();
	uint64_t due;
	struct followed *process = first_due(follower, &due);

	if (!process || due > now)
		return due;
	if (target_of(process)->survey.phase != SURVEY_IDLE ||
	    begin(follower, process,
		  !is_walked(follower, process) || watched_of(process)->search_due <= now))
		work_until(follower, process, now + SLICE_NS);
	first_due(follower, &due);
	return due;
}

void survey_at_end(struct follower *follower, struct followed *process)
{
	const struct survey *survey = &target_of(process)->survey;
	const bool is_quick = survey->phase == SURVEY_IDLE && survey->cost < QUICK_SEARCH_NS;

	if (!target_of(process)->model.vms.count && !process->requests)
		return;
	if (is_walked(follower, process) && !target_of(process)->model.wants_names &&
	    survey->phase == SURVEY_IDLE)
		return;
	if (begin(follower, process,
		  !is_walked(follower, process) && (is_quick || process->requests)))
		work_until(follower, process, UINT64_MAX);
}
